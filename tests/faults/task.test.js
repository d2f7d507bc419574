// No public call disposes of a task that is being pulled, so this reaches inside.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import 'belay-agents/models/vercel'
import { Task } from '../../pkg/runtime/task.js'
import { instance, rust } from '../../pkg/runtime/wasm.js'
import { vercelPart } from '../../pkg/wasm/parts/vercel.js'

test('a task that is disposed of while it waits ends that wait, and the runtime lives on', async () => {
  const runtime = instance()
  const call = { signal: new AbortController().signal, earlierStalls: 0, isMidText: false }
  let wake
  const task = new Task((given) => {
    wake = given
    return rust(vercelPart).startForeignWait(call, new Promise(() => {}), wake)
  })
  const pending = task.next()
  wake()
  task.dispose()
  await assert.rejects(pending, /disposed/)

  task.answer()
  task.dispose()
  await assert.rejects(task.next(), /disposed/)
  assert.deepEqual([runtime.failure, runtime.waiting.size], [undefined, 0])
})
