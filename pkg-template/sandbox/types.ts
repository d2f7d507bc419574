export interface ExecuteOptions {
  /** In seconds. There is no default. */
  timeout?: number | undefined
  cwd?: string | undefined
  /** Stops the command. */
  signal?: AbortSignal | undefined
  env?: Record<string, string> | undefined
}

export type StreamType = 'stdout' | 'stderr'

/** Output, as it is written. */
export interface StreamChunk {
  readonly type: 'streamChunk'
  readonly data: string
  readonly streamType: StreamType
}

/** An entry of a folder. What a sandbox cannot tell is left out. */
export interface FileInfo {
  readonly name: string
  readonly isDir?: boolean
  readonly size?: number
}

/** A file that code has made, such as a chart. */
export interface OutputFile {
  readonly name: string
  readonly content: Uint8Array
  readonly mimeType: string
}

/** How a command ended, with all of its output. */
export interface ExecutionResult {
  readonly type: 'executionResult'
  readonly exitCode: number
  readonly stdout: string
  readonly stderr: string
  readonly outputFiles: OutputFile[]
}
