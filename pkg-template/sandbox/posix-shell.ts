import { decodeBase64, encodeBase64 } from '../base/base64.js'
import { describe } from '../base/options.js'
import { SandboxPathNotFoundError } from './errors.js'
import { Sandbox } from './sandbox.js'
import type { ExecuteOptions, ExecutionResult, FileInfo, StreamChunk } from './types.js'

/** What an interpreter's name may be, so that it is one word to a shell. */
export const LANGUAGE_PATTERN = /^[a-zA-Z0-9._-]+$/

/** As base64, this stays under the 128 KiB that Linux allows the argument of `sh -c`. */
const BYTES_PER_COMMAND = 64 * 1024

/** An exit code that the listing's own commands never give. */
const NO_FOLDER = 44

/** A sandbox that needs only `executeStreaming`, in a POSIX shell that has `base64`. */
export abstract class PosixShellSandbox extends Sandbox {
  async *executeCodeStreaming(
    code: string,
    language: string,
    options?: ExecuteOptions,
  ): AsyncGenerator<StreamChunk | ExecutionResult, void, undefined> {
    if (!LANGUAGE_PATTERN.test(language)) {
      throw new TypeError(`The language must name an interpreter, such as "python3", but got ${describe(language)}`)
    }
    yield* this.executeStreaming(`${print(new TextEncoder().encode(code))} | ${language}`, options)
  }

  async readFile(path: string): Promise<Uint8Array> {
    return decodeBase64(outputOf(await this.execute(`base64 < ${quote(path)}`), 'read', path))
  }

  async writeFile(path: string, content: Uint8Array): Promise<void> {
    const folder = path.slice(0, path.lastIndexOf('/') + 1)
    const partFrom = (start: number) => print(content.subarray(start, start + BYTES_PER_COMMAND))
    outputOf(await this.execute(`mkdir -p ${quote(folder)} && ${partFrom(0)} > ${quote(path)}`), 'write', path)
    for (let start = BYTES_PER_COMMAND; start < content.length; start += BYTES_PER_COMMAND) {
      outputOf(await this.execute(`${partFrom(start)} >> ${quote(path)}`), 'write', path)
    }
  }

  async removeFile(path: string): Promise<void> {
    outputOf(await this.execute(`rm ${quote(path)}`), 'remove', path)
  }

  async listFiles(path: string): Promise<FileInfo[]> {
    // A name may hold a line break, so each ends with a slash, which none can hold.
    const entry = 'if [ -d "$f" ]; then printf d%s/ "$f"; elif [ -e "$f" ] || [ -L "$f" ]; then printf f%s/ "$f"; fi'
    const list = `cd ${quote(path)} && ls > /dev/null && for f in .* *; do ${entry}; done`
    const result = await this.execute(`([ -d ${quote(path)} ] || exit ${NO_FOLDER}; ${list})`)
    if (result.exitCode === NO_FOLDER) throw new SandboxPathNotFoundError(path)
    return outputOf(result, 'list', path)
      .split('/')
      .slice(0, -1)
      .map((item) => ({ name: item.slice(1), isDir: item[0] === 'd' }))
      .filter(({ name }) => name !== '.' && name !== '..')
  }
}

/** A path as one word, which no command can take for an option. */
function quote(path: string): string {
  return `'${path.startsWith('/') ? '' : './'}${path.replaceAll("'", `'"'"'`)}'`
}

/** A command that writes these bytes. */
function print(bytes: Uint8Array): string {
  return `printf %s '${encodeBase64(bytes)}' | base64 -d`
}

function outputOf({ exitCode, stdout, stderr }: ExecutionResult, action: string, path: string): string {
  if (exitCode === 0) return stdout
  throw new Error(`Could not ${action} "${path}" in the sandbox: ${stderr.trim() || `exit code ${exitCode}`}`)
}
