import { listTools } from './list.js'

listTools(new URLSearchParams(location.search).get('mcp')).then((textContent) => {
  document.body.append(Object.assign(document.createElement('output'), { textContent }))
})
