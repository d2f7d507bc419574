import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import * as belay from 'belay-agents'
import { reply, toolUse } from '../../test-support/agents/script.js'

/** A reply that calls one tool. */
export const call = (name, input = {}, id = 'c1') => reply('toolUse', toolUse(name, id, JSON.stringify(input)))
export const output = (value) => call('strands_structured_output', value)

export const resultsOf = ({ messages }) =>
  messages.flatMap(({ content }) => content.filter(({ type }) => type === 'toolResultBlock'))

export const LINES = Array.from({ length: 60 }, (_, index) => `line ${index + 1}`).join('\n')

/** A real `sh`, in a folder that the test removes. */
export function shellSandbox(t, sdk = belay) {
  const cwd = mkdtempSync(join(tmpdir(), 'belay-sandbox-'))
  t.after(() => rmSync(cwd, { recursive: true }))
  return new (class extends sdk.PosixShellSandbox {
    async *executeStreaming(command) {
      yield await new Promise((resolve) =>
        execFile('sh', ['-c', command], { cwd }, (error, stdout, stderr) =>
          resolve({ type: 'executionResult', exitCode: error?.code ?? 0, stdout, stderr, outputFiles: [] }),
        ),
      )
    }
  })()
}
