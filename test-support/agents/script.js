// Scripted model replies. A reply is a list of steps: a stream event is yielded, an Error is thrown,
// and a function is awaited with the stage.

export const messageStart = { type: 'modelMessageStartEvent', role: 'assistant' }
export const blockStart = { type: 'modelContentBlockStartEvent' }
export const blockStop = { type: 'modelContentBlockStopEvent' }
export const messageStop = (stopReason) => ({ type: 'modelMessageStopEvent', stopReason })
export const delta = (delta) => ({ type: 'modelContentBlockDeltaEvent', delta })
export const textDelta = (text) => delta({ type: 'textDelta', text })
export const metadata = (usage) => ({
  type: 'modelMetadataEvent',
  usage: { inputTokens: 10, outputTokens: 5, totalTokens: 15, ...usage },
  metrics: { latencyMs: 1 },
})

export const text = (...pieces) => [blockStart, ...pieces.map(textDelta), blockStop]
export const toolUse = (name, toolUseId, input = '{"n":1}') => [
  { ...blockStart, start: { type: 'toolUseStart', name, toolUseId } },
  delta({ type: 'toolUseInputDelta', input }),
  blockStop,
]

export const reply = (stopReason, ...blocks) => [messageStart, ...blocks.flat(), messageStop(stopReason), metadata()]
export const says = (...pieces) => reply('endTurn', text(...pieces))
/** Asks for the named tools. `calls('a', 'b')` uses the ids `a1` and `b2`. */
export const calls = (...names) => reply('toolUse', ...names.map((name, i) => toolUse(name, `${name}${i + 1}`)))

/** An error of the scenario's own. Its message is compared, while each SDK may word its own errors freely. */
export const boom = (ErrorClass = Error, detail = '') => new ErrorClass(`boom${detail}`)

export function scriptedModel(sdk, replies, stage) {
  const remaining = [...replies]
  return new (class extends sdk.Model {
    updateConfig() {}
    getConfig() {
      return { modelId: 'scripted', contextWindowLimit: 100_000 }
    }
    async *stream(messages, options) {
      stage.requested(messages, options)
      for (const step of remaining.shift() ?? says('done')) {
        if (step instanceof Error) throw step
        if (typeof step === 'function') await step(stage)
        else yield structuredClone(step)
      }
    }
  })()
}
