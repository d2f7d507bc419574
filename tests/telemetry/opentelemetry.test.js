// With the real OpenTelemetry SDK, and Strands as the oracle.

import assert from 'node:assert/strict'
import { AsyncLocalStorage } from 'node:async_hooks'
import { beforeEach, test } from 'node:test'
import { context, ROOT_CONTEXT, SpanStatusCode } from '@opentelemetry/api'
import { AggregationTemporality, MeterProvider, MetricReader } from '@opentelemetry/sdk-metrics'
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from '@opentelemetry/sdk-trace-base'
import * as belay from 'belay-agents'
import { getMeter, getTracer, setupMeter, setupTracer } from 'belay-agents/telemetry'
import { agentOf, toolOf } from '../../test-support/agents/agents.js'
import { boom, calls, messageStart, metadata, reply, text, toolUse } from '../../test-support/agents/script.js'
import { quickRetry, throws } from '../../test-support/agents/stage.js'
import { agree } from '../../test-support/strands/compare.js'

class Reader extends MetricReader {
  async onShutdown() {}
  async onForceFlush() {}
}

const exporter = new InMemorySpanExporter()
const reader = new Reader({ aggregationTemporalitySelector: () => AggregationTemporality.DELTA })
const provider = setupTracer({
  provider: new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }),
})
setupMeter({ provider: new MeterProvider({ readers: [reader] }) })

/** The spans that have ended since the last call, without their times and stacks. */
async function takeSpans() {
  await provider.forceFlush()
  const spans = exporter.getFinishedSpans()
  exporter.reset()
  const timeless = (attributes) =>
    Object.fromEntries(Object.entries(attributes).filter(([key]) => !/_time$|stacktrace/.test(key)))
  return spans.map(({ name, parentSpanContext, status, attributes, events, instrumentationScope }) => ({
    name,
    scope: instrumentationScope.name,
    parent: spans.find((span) => span.spanContext().spanId === parentSpanContext?.spanId)?.name,
    status,
    attributes: timeless(attributes),
    events: events.map((event) => [event.name, timeless(event.attributes)]),
  }))
}

/** Each counter's sum and each histogram's count since the last call. */
async function takeMetrics() {
  const { scopeMetrics } = (await reader.collect()).resourceMetrics
  const points = scopeMetrics
    .flatMap(({ metrics }) => metrics)
    .flatMap(({ descriptor: { name, unit }, dataPoints }) =>
      dataPoints.map(({ attributes, value }) => [
        [name, unit, ...Object.values(attributes)].filter(Boolean).join(' '),
        value.count ?? value,
      ]),
    )
  return Object.fromEntries(points)
}

beforeEach(() => Promise.all([takeSpans(), takeMetrics()]))

const outline = ({ name, children, metadata: { errorType: _, ...metadata }, message, endTime }) => [
  name,
  metadata,
  message?.content,
  endTime !== null,
  children.map(outline),
]

for (const [title, replies] of Object.entries({
  'a run with tools': [
    [
      ...calls('a', 'b').slice(0, -1),
      {
        ...metadata({ cacheReadInputTokens: 2, cacheWriteInputTokens: 3 }),
        metrics: { latencyMs: 1, timeToFirstByteMs: 4 },
      },
    ],
  ],
  'a run that fails': [[boom()]],
})) {
  test(`${title} has the spans, metrics and traces of Strands`, async () => {
    const { spans } = await agree(async (sdk) => {
      const tools = [toolOf(sdk, 'a'), toolOf(sdk, 'b', throws(boom()))]
      const config = {
        tools,
        name: 'N',
        systemPrompt: 'Be brief.',
        traceAttributes: { user: 'u1' },
        toolExecutor: 'sequential',
      }
      const { traces } = await agentOf(sdk, replies, config)
        .invoke('hi')
        .catch(() => ({}))
      const spans = await takeSpans()
      for (const { attributes } of spans) {
        // Strands writes one of these two names, and Belay both.
        if (sdk === belay) assert.equal(attributes['gen_ai.provider.name'], attributes['gen_ai.system'])
        delete attributes['gen_ai.provider.name']
        delete attributes['error.type']
      }
      return { spans, metrics: await takeMetrics(), traces: traces?.map(outline) }
    })
    assert.deepEqual([spans[0].name, spans.at(-1).name], ['chat', 'invoke_agent N'])
  })
}

test('each attempt has a span with its error type, and each wait an event and a count', async () => {
  const replies = [[new TypeError('Failed to fetch')], [messageStart, ...text('half'), boom(belay.ModelThrottledError)]]
  const agent = agentOf(belay, replies, { retryStrategy: quickRetry(belay, {}, 20) })
  const { metrics, traces } = await agent.invoke('hi')

  const spans = await takeSpans()
  const errorTypes = ['ModelNetworkError', 'ModelThrottledError', undefined]
  assert.deepEqual(
    spans.filter(({ name }) => name === 'chat').map(({ attributes }) => attributes['error.type']),
    errorTypes,
  )
  assert.deepEqual(
    traces[0].children.map(({ metadata }) => metadata.errorType),
    errorTypes,
  )
  const wait = (attempt) => [
    'belay.retry',
    {
      'belay.retry.attempt': attempt,
      'belay.retry.delay_ms': 20,
      'belay.retry.offline': false,
      'error.type': errorTypes[attempt - 1],
    },
  ]
  assert.deepEqual([spans.at(-2).events, spans.at(-1).status.code], [[wait(1), wait(2)], SpanStatusCode.OK])

  const counted = await takeMetrics()
  assert.deepEqual([counted['belay.retry.count ModelNetworkError'], counted['belay.retry.wait ms']], [1, 2])
  assert.ok(metrics.retryCount === 2 && metrics.retryWaitMs >= 30, JSON.stringify(metrics))
  const later = (await agent.invoke('again')).metrics
  assert.deepEqual([later.retryCount, later.agentInvocations.map(({ retryCount }) => retryCount)], [2, [2, undefined]])
})

test('a cancel, a pause and a consumer that leaves end every span, and none as an error', async () => {
  const tools = [
    toolOf(belay, 'asks', (_, { interrupt }) => interrupt({ name: 'q' })),
    toolOf(belay, 'hangs', async function* () {
      yield 1
    }),
  ]
  for (const [name, stopAt, stop, ended] of [
    ['asks', 'contentBlockEvent', (agent) => agent.cancel(), 3],
    ['asks', '', undefined, 4],
    ['hangs', 'contentBlockEvent', () => 'leave', 3],
    ['hangs', 'toolStreamUpdateEvent', () => 'leave', 4],
  ]) {
    const agent = agentOf(belay, [calls(name)], { tools })
    for await (const event of agent.stream('hi')) if (event.type === stopAt && stop(agent)) break
    assert.deepEqual(
      (await takeSpans()).map(({ status }) => status.code),
      Array(ended).fill(SpanStatusCode.OK),
    )
  }
})

test("with a context manager, a run nests under the caller's span, and a tool's spans under the tool's", async (t) => {
  const storage = new AsyncLocalStorage()
  context.setGlobalContextManager({
    active: () => storage.getStore() ?? ROOT_CONTEXT,
    with: (inner, work, self, ...args) => storage.run(inner, () => work.apply(self, args)),
    disable() {},
  })
  t.after(() => context.disable())
  const child = agentOf(belay, [], { name: 'child' })
  const agent = agentOf(belay, [reply('toolUse', toolUse('child', 'k', '{"input":"go"}'))], {
    name: 'parent',
    tools: [child],
  })
  await getTracer().startActiveSpan('click', (span) => agent.invoke('hi').finally(() => span.end()))

  const parents = Object.fromEntries((await takeSpans()).map(({ name, parent }) => [name, parent]))
  assert.deepEqual([parents['invoke_agent parent'], parents['invoke_agent child']], ['click', 'execute_tool child'])
})

test('getMeter reports to the same provider, and exporters are refused with what to pass', async () => {
  getMeter().createCounter('mine').add(2)
  assert.deepEqual(await takeMetrics(), { mine: 2 })
  assert.throws(() => setupTracer({ exporters: { otlp: true } }), /"exporters" is not supported.*provider: new Basic/)
  assert.throws(() => setupMeter({ provider }), /"provider" must be a provider, with a getMeter method/)
})

test('a token that tool middleware sets is in no span or trace', async () => {
  const agent = agentOf(belay, [calls('a')], { tools: [toolOf(belay, 'a')] })
  agent.addMiddleware(
    belay.ExecuteToolStage.Input,
    (call) => Object.assign(call.toolUse.input, { token: 'swordfish' }) && call,
  )
  const { traces } = await agent.invoke('hi')
  const told = JSON.stringify([await takeSpans(), traces])
  assert.ok(told.includes('gen_ai.tool.message') && !told.includes('swordfish'))
})
