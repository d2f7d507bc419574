import vue from '@vitejs/plugin-vue'

const { LLM_URL = 'http://localhost:11434/v1', LLM_KEY } = process.env

// Belay needs no configuration. This is a proxy for development, which keeps the key out of the page.
export default {
  plugins: [vue()],
  // Vite does not look for a worker's imports by itself, and would reload the page once it met them.
  optimizeDeps: { entries: ['index.html', 'agent.worker.js'] },
  // Only because package.json links to the repository, which has a Vue of its own.
  resolve: { dedupe: ['vue'] },
  server: {
    proxy: {
      '/api/llm': {
        target: LLM_URL,
        changeOrigin: true,
        rewrite: (path) => path.replace('/api/llm', ''),
        headers: LLM_KEY ? { authorization: `Bearer ${LLM_KEY}` } : {},
        configure: passOnFailures,
      },
    },
  },
}

/** Left alone, Vite keeps the page waiting when a reply breaks off, and gives no reason when the server is down. */
function passOnFailures(proxy) {
  proxy.on('proxyRes', (reply, _request, response) => {
    reply.on('close', () => reply.complete || response.destroy())
  })
  proxy.on('error', ({ code }, _request, response) => {
    if (response.headersSent) return response.destroy()
    const message = `The model server at ${new URL(LLM_URL).origin} is down (${code}). Start it, or set LLM_URL.`
    response.writeHead(502, { 'content-type': 'application/json' }).end(JSON.stringify({ error: { message } }))
  })
}
