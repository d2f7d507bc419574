import { once } from 'node:events'
import { runInThisContext } from 'node:vm'
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads'

/** Runs `script({ ...data, load })` in a fresh thread, and gives its result or its error as text. `load` imports. */
export async function inThread(script, data) {
  const worker = new Worker(new URL(import.meta.url), { workerData: { script: String(script), data } })
  const [outcome] = await once(worker, 'message')
  await worker.terminate()
  return outcome
}

if (!isMainThread) {
  const play = async () => runInThisContext(workerData.script)({ ...workerData.data, load: (name) => import(name) })
  parentPort.postMessage(await play().catch(String))
}
