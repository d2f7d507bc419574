/** A command ran past its `timeout`. It has what was written until then. */
export class SandboxTimeoutError extends Error {
  override name = 'SandboxTimeoutError'
  readonly stdout: string
  readonly stderr: string

  constructor(seconds: number, stdout = '', stderr = '') {
    super(`The command ran past its limit of ${seconds} seconds`)
    this.stdout = stdout
    this.stderr = stderr
  }
}

/** A command was stopped by its `signal`. */
export class SandboxAbortError extends Error {
  override name = 'SandboxAbortError'

  constructor() {
    super('The command was stopped')
  }
}

/** `listFiles` was given a folder that is not there. */
export class SandboxPathNotFoundError extends Error {
  override name = 'SandboxPathNotFoundError'

  constructor(path: string) {
    super(`The sandbox has no folder "${path}"`)
  }
}
