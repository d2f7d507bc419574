import { setTimeout as sleep } from 'node:timers/promises'
import { setFlagsFromString } from 'node:v8'
import { runInNewContext } from 'node:vm'

setFlagsFromString('--expose-gc')
const gc = runInNewContext('gc')

/** Collects garbage, and lets finalizers run, until `isDone()` or for ten rounds. */
export async function collect(isDone = () => false) {
  for (let round = 0; round < 10; round++) {
    await sleep(1)
    gc()
    if (isDone()) return
  }
}
