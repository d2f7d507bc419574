import { takeOrders } from './orders.js'

const { LLM_URL = 'http://localhost:11434/v1', LLM_KEY } = process.env

const addOrders = (server) => void server.middlewares.use('/orders', takeOrders())

// Belay needs no configuration. This is the shop's server, and a proxy for development which keeps the key out of the page.
export default {
  plugins: [{ name: 'orders', configureServer: addOrders, configurePreviewServer: addOrders }],
  build: { rollupOptions: { input: ['index.html', 'order.html', 'receipt.html'] } },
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
