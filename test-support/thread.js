// `node:test` tracks every promise of its own thread, which slows a run that makes millions of them by a third.
import { once } from 'node:events'
import { after } from 'node:test'
import { parentPort, Worker, workerData } from 'node:worker_threads'

/** Gives a function that calls an export of the module at `url` in another thread. Make one call at a time. */
export function inThread(url) {
  const worker = new Worker(new URL(import.meta.url), { workerData: { toCall: url.href } })
  // An error that the thread leaves uncaught ends it, and fails every call from then on.
  const crashed = once(worker, 'exit').then(() => Promise.reject(new Error('The thread has ended.')))
  crashed.catch(() => {})
  after(() => worker.terminate())
  return async (name, ...values) => {
    worker.postMessage([name, ...values])
    const [outcome] = await Promise.race([once(worker, 'message'), crashed])
    if ('error' in outcome) throw outcome.error
    return outcome.value
  }
}

if (workerData?.toCall) {
  const exported = await import(workerData.toCall)
  parentPort.on('message', async ([name, ...values]) => {
    try {
      parentPort.postMessage({ value: await exported[name](...values) })
    } catch (error) {
      parentPort.postMessage({ error })
    }
  })
}
