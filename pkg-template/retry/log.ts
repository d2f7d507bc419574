import { logger } from '../base/logging.js'

/** The line starts with the fields that Strands logs. */
export function logWait(error: Error, waitMs: number, attempt: number, maxAttempts: number): void {
  const fields = `retry_delay_ms=<${waitMs}> attempt_count=<${attempt}> max_attempts=<${maxAttempts}>`
  logger.debug(`${fields} | waiting to retry after ${error.name}: ${error.message}`)
}
