// The errors that are not a model's.

/** An agent runs one invocation at a time. */
export class ConcurrentInvocationError extends Error {
  override name = 'ConcurrentInvocationError'
}

/** Something was asked for that has no default in a page, such as an agent's sandbox. */
export class DefaultNotConfiguredError extends Error {
  override name = 'DefaultNotConfiguredError'
}

/** A value that has to be JSON is not. */
export class JsonValidationError extends Error {
  override name = 'JsonValidationError'
}

/** A tool cannot be registered. */
export class ToolValidationError extends Error {
  override name = 'ToolValidationError'
}

export class ToolNotFoundError extends Error {
  override name = 'ToolNotFoundError'
  readonly toolName: string

  constructor(toolName: string) {
    super(`Tool '${toolName}' not found`)
    this.toolName = toolName
  }
}

/** The model would not give its answer through the structured output tool. */
export class StructuredOutputError extends Error {
  override name = 'StructuredOutputError'
}

/** Reading or writing stored data failed. */
export class StorageError extends Error {
  override name = 'StorageError'
}

/** @internal A `StorageError` that says what was being done, and so needs no other around it. */
export class FailedStorageAction extends StorageError {
  constructor(action: string, why: string, options?: ErrorOptions) {
    super(`Could not ${action}: ${why}`, options)
  }
}

/** @internal What `afterModelCall` carries after a cancel. It is never thrown to the caller. */
export class CancelledError extends Error {
  override name = 'CancelledError'

  constructor() {
    super('Agent invocation cancelled')
  }
}

/** @internal */
export function toError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown))
}
