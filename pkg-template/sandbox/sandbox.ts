import { Unproxied } from '../base/unproxied.js'
import type { Tool } from '../contract/tool.js'
import type { ExecuteOptions, ExecutionResult, FileInfo, StreamChunk } from './types.js'

/** A place where tools run commands and keep files. The class isolates nothing: that is up to each subclass. */
export abstract class Sandbox extends Unproxied {
  /** Yields the output as it comes, and then the result. */
  abstract executeStreaming(command: string, options?: ExecuteOptions): AsyncIterable<StreamChunk | ExecutionResult>
  /** As `executeStreaming`. `language` names an interpreter, such as `python3`. */
  abstract executeCodeStreaming(
    code: string,
    language: string,
    options?: ExecuteOptions,
  ): AsyncIterable<StreamChunk | ExecutionResult>
  /** Rejects if there is no such file. */
  abstract readFile(path: string): Promise<Uint8Array>
  /** Makes any folders that are missing. */
  abstract writeFile(path: string, content: Uint8Array): Promise<void>
  /** Rejects if there is no such file. */
  abstract removeFile(path: string): Promise<void>
  /** Rejects with a `SandboxPathNotFoundError` if there is no such folder. */
  abstract listFiles(path: string): Promise<FileInfo[]>

  /** Tools for each agent that has this sandbox. One of the agent's own that has the same name wins. */
  getTools(): Tool[] {
    return []
  }

  async execute(command: string, options?: ExecuteOptions): Promise<ExecutionResult> {
    return resultOf(this.executeStreaming(command, options))
  }

  async executeCode(code: string, language: string, options?: ExecuteOptions): Promise<ExecutionResult> {
    return resultOf(this.executeCodeStreaming(code, language, options))
  }

  /** As UTF-8. */
  async readText(path: string): Promise<string> {
    return new TextDecoder().decode(await this.readFile(path))
  }

  /** As UTF-8. */
  async writeText(path: string, content: string): Promise<void> {
    await this.writeFile(path, new TextEncoder().encode(content))
  }
}

async function resultOf(output: AsyncIterable<StreamChunk | ExecutionResult>): Promise<ExecutionResult> {
  for await (const item of output) if (item.type === 'executionResult') return item
  throw new Error('The sandbox ended its output with no executionResult')
}
