// One line of text for each thing that a user can observe, free of ids and times, so that runs compare and diff well.

const json = JSON.stringify
const line = (...parts) => parts.filter(Boolean).join(' ')

export function describeError(error) {
  if (!(error instanceof Error)) return json(error)
  if (!error.message.includes('boom')) return error.name
  return line(`${error.name}(${error.message})`, error.cause && `from ${describeError(error.cause)}`)
}

function describeBlock(block) {
  switch (block.type) {
    case 'textBlock':
      return json(block.text)
    case 'toolUseBlock':
      return `use(${describeCall(block)})`
    case 'toolResultBlock':
      return `${block.status}(${line(block.toolUseId, ...block.content.map(describeBlock), describeError(block.error))})`
    default:
      return json(block)
  }
}

export const describeCall = ({ toolUseId, name, input }) => line(toolUseId, name, json(input))
export const describeMessage = ({ role, content }) => line(`${role}:`, ...content.map(describeBlock))
export const describeResult = (result) =>
  line(result.stopReason, describeMessage(result.lastMessage), json(result.interrupts), json(result.structuredOutput))

const sortedKeys = (_, value) =>
  value && typeof value === 'object' && !Array.isArray(value) ? Object.fromEntries(Object.entries(value).sort()) : value
const flag = (event, field) => event[field] && `${field}=${json(event[field])}`

/** Strands has no marks on calls. They are tested in tests/interventions/marks.test.js. */
function withoutCallMarks(metadata) {
  if (!metadata?.custom?.belay?.calls) return metadata
  const { custom, ...rest } = metadata
  const { calls: _, ...belay } = custom.belay
  const kept = Object.keys(belay).length > 1 ? { ...rest, custom: { ...custom, belay } } : rest
  return Object.keys(kept).length > 0 ? kept : undefined
}

const details = {
  messageAdded: (e) => [describeMessage(e.message), json(withoutCallMarks(e.message.metadata), sortedKeys)],
  beforeModelCall: (e) => [`tokens=${e.projectedInputTokens}`],
  modelStreamUpdate: (e) => [e.event.constructor.name, json(e.event, sortedKeys)],
  contentBlock: (e) => [describeBlock(e.contentBlock)],
  modelMessage: (e) => [e.stopReason, describeMessage(e.message)],
  afterModelCall: ({ attemptCount, error, stopData }) => [
    `#${attemptCount}`,
    describeError(error),
    stopData && line(stopData.stopReason, describeMessage(stopData.message), json(stopData.redaction)),
  ],
  modelRetry: (e) => [`#${e.attempt}`, `${e.delayMs}ms`, describeError(e.error), flag(e, 'discard')],
  beforeTools: (e) => [describeMessage(e.message)],
  beforeToolCall: (e) => [describeCall(e.toolUse), `tool=${e.tool?.name}`],
  toolStreamUpdate: ({ event: { data } }) => [data?.agent ? describeEvent(data) : json(data)],
  afterToolCall: (e) => [
    describeCall(e.toolUse),
    `tool=${e.tool?.name}`,
    describeBlock(e.result),
    describeError(e.error),
  ],
  toolResult: (e) => [describeBlock(e.result)],
  afterTools: (e) => [describeMessage(e.message)],
  interrupt: (e) => [json(e.interrupt)],
  agentResult: (e) => [describeResult(e.result)],
}

export const kindOf = (event) => event.type.replace(/Event$/, '')

export function describeEvent(event) {
  const kind = kindOf(event)
  return line(kind, ...(details[kind]?.(event) ?? []), flag(event, 'cancel'), flag(event, 'retry'))
}

export function describeMetrics({ cycleCount, agentInvocations, accumulatedUsage, toolMetrics }) {
  return {
    cycleCount,
    usage: { ...accumulatedUsage },
    invocations: agentInvocations.map(({ cycles }) => cycles.map((c) => `${c.cycleId} ${c.usage.totalTokens}`)),
    tools: Object.entries(toolMetrics)
      .map(([name, tool]) => `${name} ${tool.callCount} calls, ${tool.successCount} ok, ${tool.errorCount} failed`)
      .sort(),
  }
}
