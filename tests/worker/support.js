// Both sides in one thread, with a real port between them.
import { afterEach } from 'node:test'
import { connectAgent, connectThreads } from 'belay-agents/worker'

const connections = []
afterEach(() => connections.splice(0).forEach(({ close }) => void close()))

/** `serve` is the worker's script. `workers` lists those that were made, each with the notes that it has `posted`. */
function connect(connector, serve, options) {
  const workers = []
  const connection = connector(() => {
    const worker = Object.assign(new EventTarget(), { posted: [], terminate() {} })
    worker.crash = (message) => worker.dispatchEvent(Object.assign(new Event('error'), { message }))
    queueMicrotask(() => {
      globalThis.postMessage = (data) => {
        worker.dispatchEvent(new MessageEvent('message', { data }))
        data.port.addEventListener('message', (event) => worker.posted.push(event.data))
      }
      serve(worker)
    })
    workers.push(worker)
    return worker
  }, options)
  connections.push(connection)
  return { store: connection, workers }
}

export const agentIn = (serve, options) => connect(connectAgent, serve, options)
export const threadsIn = (serve, options) => connect(connectThreads, serve, options)
