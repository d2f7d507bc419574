import { LONGEST_TIMER_MS, unlessAborted } from '../../base/abort.js'
import * as is from '../../base/options.js'
import type { JSONValue } from '../../content/json.js'
import type { InvokableTool } from '../../contract/tool.js'
import { objectOf, schemaOf } from '../../tools/shape.js'
import { ZodTool } from '../../tools/zod-tool.js'
import { type Naming, namingRules } from './naming.js'

export interface MakeSleepOptions extends Naming {
  /** The longest wait, in seconds. The default is 60. */
  maxDuration?: number
}

export interface SleepInput {
  /** In seconds. */
  duration: number
}

export const DEFAULT_MAX_DURATION = 60

const describe = (seconds: number) =>
  `Waits for up to ${seconds} seconds. Use it to give something time to finish before you look again.`

export const SLEEP_DESCRIPTION = /* @__PURE__ */ describe(DEFAULT_MAX_DURATION)

export function makeSleep(options: MakeSleepOptions = {}): InvokableTool<SleepInput, JSONValue> {
  const seconds: is.Rule = {
    expects: 'a positive number of seconds, under 24 days',
    accepts: (value) => is.positive.accepts(value) && (value as number) * 1000 <= LONGEST_TIMER_MS,
  }
  is.checkOptions('makeSleep', options, { ...namingRules, maxDuration: seconds })
  const { maxDuration: maximum = DEFAULT_MAX_DURATION, name = 'sleep', description = describe(maximum) } = options
  return new ZodTool({
    name,
    description,
    inputSchema: schemaOf<SleepInput>(
      objectOf({ duration: { type: 'number', minimum: 0, maximum, description: 'In seconds.' } }, 'duration'),
    ),
    idempotent: true,
    async callback({ duration }, context) {
      let timer: ReturnType<typeof setTimeout> | undefined
      const slept = new Promise((resolve) => {
        timer = setTimeout(resolve, duration * 1000)
      })
      const signal = context?.cancelSignal
      await (signal ? unlessAborted(slept, signal) : slept).finally(() => clearTimeout(timer))
      return `Slept for ${duration} seconds`
    },
  })
}

/** Lets the model wait. A cancel ends the wait. */
export const sleep = /* @__PURE__ */ makeSleep()
