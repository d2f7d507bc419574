import { toError } from '../../base/errors.js'
import * as is from '../../base/options.js'
import type { JSONValue } from '../../content/json.js'
import type { StandardSchema } from '../../contract/schema.js'
import type { InvokableTool } from '../../contract/tool.js'
import type { SandboxTimeoutError } from '../../sandbox/errors.js'
import type { Sandbox } from '../../sandbox/sandbox.js'
import { objectOf, schemaOf } from '../../tools/shape.js'
import { ZodTool } from '../../tools/zod-tool.js'
import { type Naming, namingRules } from './naming.js'

export interface MakeShellOptions extends Naming {
  /** Replaces the input's schema. It has to give `command`, and may give `timeout`. */
  inputSchema?: StandardSchema
}

/** @deprecated Use `MakeShellOptions`. */
export type MakeBashOptions = MakeShellOptions

export interface ShellOutput {
  /** Standard output. */
  output: string
  /** Standard error. */
  error: string
  exit_code: number
  [key: string]: string | number
}

export class ShellTimeoutError extends Error {
  override name = 'ShellTimeoutError'
  /** What the command wrote before it was stopped. */
  declare readonly partial?: ShellOutput

  constructor(message: string, partial?: ShellOutput) {
    super(message)
    if (partial) this.partial = partial
  }
}

/** The sandbox could not run a command. A command that ran and failed is a result, with its `exit_code`. */
export class ShellExecutionError extends Error {
  override name = 'ShellExecutionError'
}

export const SANDBOX_SHELL_DESCRIPTION =
  'Runs a command in a POSIX shell, and gives its output and exit code. Each call has a new shell: files last, but variables and the current folder do not.'

const DEFAULT_TIMEOUT_SECONDS = 120

/** What `timeout(1)` exits with. */
const TIMED_OUT = 124

type Shell = InvokableTool<unknown, JSONValue>
type ShellArguments = [first?: Sandbox | MakeShellOptions | undefined, options?: MakeShellOptions | undefined]

/** A tool that runs commands in the given sandbox, or else in the agent's. */
export function makeShell(options?: MakeShellOptions): Shell
export function makeShell(sandbox: Sandbox | undefined, options?: MakeShellOptions): Shell
export function makeShell(...given: ShellArguments): Shell {
  return shellNamed('shell', ...given)
}

/** @deprecated Use `makeShell`. This is the same tool, under the name `bash`. */
export function makeBash(options?: MakeShellOptions): Shell
export function makeBash(sandbox: Sandbox | undefined, options?: MakeShellOptions): Shell
export function makeBash(...given: ShellArguments): Shell {
  return shellNamed('bash', ...given)
}

function shellNamed(defaultName: string, ...[first, second]: ShellArguments): Shell {
  // By shape and by name, here and below, so that Strands' own sandboxes work too.
  const own = is.withMethods('a Sandbox', 'execute').accepts(first) ? (first as Sandbox) : undefined
  const options = (own ? second : ((first as MakeShellOptions) ?? second)) ?? {}
  is.checkOptions('makeShell', options, { ...namingRules, inputSchema: is.anything })
  const { name = defaultName, description = SANDBOX_SHELL_DESCRIPTION, inputSchema = commandSchema() } = options
  return new ZodTool({
    name,
    description,
    inputSchema,
    async callback(input, context) {
      const { command, timeout = DEFAULT_TIMEOUT_SECONDS } = input as { command: string; timeout?: number }
      const sandbox = own ?? context?.agent.sandbox
      if (!sandbox) throw new TypeError(`${name} needs a sandbox. Pass one to makeShell(), or call it through an agent`)
      try {
        const { stdout, stderr, exitCode } = await sandbox.execute(command, { timeout, signal: context?.cancelSignal })
        return { output: stdout, error: stderr, exit_code: exitCode }
      } catch (cause) {
        const error = toError(cause)
        if (error.name !== 'SandboxTimeoutError') throw new ShellExecutionError(error.message, { cause })
        const { stdout, stderr } = error as SandboxTimeoutError
        const partial = { output: stdout, error: stderr, exit_code: TIMED_OUT }
        throw new ShellTimeoutError(`${error.message}\n${JSON.stringify(partial)}`, partial)
      }
    },
  })
}

function commandSchema(): StandardSchema {
  const description = `In seconds. The default is ${DEFAULT_TIMEOUT_SECONDS}.`
  return schemaOf(
    objectOf({ command: { type: 'string' }, timeout: { type: 'number', exclusiveMinimum: 0, description } }, 'command'),
  )
}
