// Runs as a module worker and as a service worker.
import { ask } from './ask.js'

addEventListener('message', async ({ data: baseURL, ports: [port] }) => {
  port.postMessage(await ask(baseURL).catch(String))
})
