/** Where Belay's log lines go. `console`, Pino and Winston all fit. */
export interface Logger {
  debug(...args: unknown[]): void
  info(...args: unknown[]): void
  warn(...args: unknown[]): void
  error(...args: unknown[]): void
}

/** @internal */
export let logger: Logger = {
  debug() {},
  info() {},
  warn: (...args) => console.warn(...args),
  error: (...args) => console.error(...args),
}

/** @internal Until it is, debug lines go nowhere. */
export let hasCustomLogger = false

/** Sends all log lines to `customLogger`. Until then only warnings and errors are shown, on the console. */
export function configureLogging(customLogger: Logger): void {
  for (const level of ['debug', 'info', 'warn', 'error'] as const) {
    if (typeof customLogger?.[level] !== 'function') {
      throw new TypeError(`configureLogging: the logger has no "${level}" method`)
    }
  }
  logger = customLogger
  hasCustomLogger = true
}

const warned = new Set<string>()

/** @internal */
export function warnOnce(message: string): void {
  if (warned.has(message)) return
  warned.add(message)
  logger.warn(message)
}
