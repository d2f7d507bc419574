// OpenTelemetry spans, under Strands' names.
import type { Usage } from '../content/usage.js'
import { operation, usageAttributes } from '../telemetry/gen-ai.js'
import { type Attributes, Span } from '../telemetry/otel.js'
import type { Node } from './nodes.js'

export function startRunSpan(kind: string, id: string, input: unknown, own: Attributes | undefined): Span | undefined {
  const name = `invoke_${kind} ${id}`
  return Span.start(name, undefined, () => ({
    ...operation(`invoke_${kind}`),
    name,
    'gen_ai.agent.name': kind,
    'gen_ai.agent.id': id,
    'gen_ai.agent.input': JSON.stringify(input),
    ...own,
  }))
}

export function startNodeSpan(
  { id, type }: Node,
  run: Span | undefined,
  own: Attributes | undefined,
): Span | undefined {
  const name = `node ${id}`
  const attributes = { name, 'gen_ai.agent.id': id, 'gen_ai.agent.node_type': type }
  return Span.start(name, run, () => ({ ...operation('execute_node'), ...attributes, ...own }))
}

export function endSpan(
  span: Span | undefined,
  { status, duration, usage }: { status?: string; duration: number; usage?: Usage },
  error: Error | undefined,
): void {
  span?.end(
    { 'gen_ai.agent.status': status, 'gen_ai.agent.execution_time': duration, ...usageAttributes(usage) },
    error,
  )
}
