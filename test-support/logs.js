// Keeps Belay's log off the console, for tests to read.
import { configureLogging } from 'belay-agents'

/** Every line that Belay has logged, as `{ level, line }`. Empty it with `logs.length = 0`. */
export const logs = []
export const warnings = () => logs.filter(({ level }) => level === 'warn').map(({ line }) => line)

/** A logger that calls `write(level, line)`. */
export const loggerOf = (write) =>
  Object.fromEntries(['debug', 'info', 'warn', 'error'].map((level) => [level, (line) => write(level, line)]))

configureLogging(loggerOf((level, line) => logs.push({ level, line })))
