const { LLM_URL = 'http://localhost:11434/v1', LLM_KEY } = process.env

// Belay needs no configuration. This is a proxy for development, which keeps the key out of the page.
export default {
  server: {
    proxy: {
      '/api/llm': {
        target: LLM_URL,
        changeOrigin: true,
        rewrite: (path) => path.replace('/api/llm', ''),
        headers: LLM_KEY ? { authorization: `Bearer ${LLM_KEY}` } : {},
      },
    },
  },
}
