import type { Step, StepFacts, StepTexts } from '../types.js'
import { element, setChildren, setText } from './dom.js'
import { duration, laidOut, tokens } from './format.js'

const FACTS: Record<keyof StepFacts, string> = {
  error: 'Error',
  diagnosis: 'Diagnosis',
  fault: 'Injected fault',
  startedAt: 'Started',
  model: 'Model',
  url: 'URL',
  status: 'Status',
  code: 'Code',
  requestId: 'Request id',
  requests: 'Requests',
  firstTokenMs: 'First token',
  delayMs: 'Planned',
  stopReason: 'Stop reason',
  toolUseId: 'Call id',
}

const TEXTS: Record<keyof StepTexts, string> = {
  error: 'Error message',
  input: 'Input',
  progress: 'Progress',
  output: 'Output',
  reasoning: 'Reasoning',
  reply: 'Reply',
  request: 'Request',
  prompt: 'Prompt',
  requestHeaders: 'Request headers',
  responseHeaders: 'Response headers',
  responseBody: 'Response body',
}

const STREAMED = ['reasoning', 'reply', 'progress']

/** How much of a text is drawn while it streams, in characters: the cost of a frame must not grow with the reply. */
const LIVE_TAIL = 2000

/** All that is known of one step. */
export class Details {
  readonly node = element('div', { class: 'details' })
  readonly #facts = element('dl', {})
  readonly #sections = new Map<string, { node: HTMLElement; body: HTMLElement; text?: string }>()
  #drawnFacts = ''

  draw(step: Step): void {
    const facts = factsOf(step)
    if (facts.join() !== this.#drawnFacts) {
      this.#drawnFacts = facts.join()
      this.#facts.replaceChildren(
        ...facts.flatMap(([name, value]) => [element('dt', {}, name), element('dd', {}, value)]),
      )
    }
    const names = (Object.keys(TEXTS) as (keyof StepTexts)[]).filter((name) => name in step.texts)
    setChildren(this.node, [this.#facts, ...names.map((name) => this.#section(step, name))])
  }

  #section(step: Step, name: keyof StepTexts): HTMLElement {
    const section = this.#sections.get(name) ?? newSection(name)
    this.#sections.set(name, section)
    // It never changes, and while its attempt runs each reading writes out the whole history.
    if (name === 'prompt' && section.text !== undefined) return section.node
    const whole = step.texts[name] ?? ''
    const isLive = step.outcome === 'running' && STREAMED.includes(name)
    const text = isLive && whole.length > LIVE_TAIL ? `…${whole.slice(-LIVE_TAIL)}` : whole
    if (text !== section.text) {
      section.text = text
      setText(section.body, laidOut(text))
      if (isLive) section.body.scrollTop = section.body.scrollHeight
    }
    return section.node
  }
}

function newSection(name: keyof StepTexts): { node: HTMLElement; body: HTMLElement; text?: string } {
  // It can scroll, so the keyboard has to reach it.
  const body = element('pre', { tabindex: '0', role: 'group', 'aria-label': TEXTS[name] })
  const title = element('div', { class: 'title', 'aria-hidden': 'true' }, TEXTS[name])
  return { node: element('div', { 'data-text': name }, title, body), body }
}

function factsOf({ facts, usage, startMs, kind }: Step): [string, string][] {
  const listed = (Object.keys(FACTS) as (keyof StepFacts)[]).flatMap((name): [string, string][] => {
    const value = facts[name]
    return value === undefined ? [] : [[FACTS[name], name.endsWith('Ms') ? duration(Number(value)) : String(value)]]
  })
  if (kind !== 'run') listed.push(['Began at', duration(startMs)])
  if (!usage) return listed
  const { cacheReadInputTokens: read, cacheWriteInputTokens: written, reasoningTokens: reasoning } = usage
  const more = [
    read && `${read} from the cache`,
    written && `${written} to the cache`,
    reasoning && `${reasoning} reasoning`,
  ]
  return [...listed, ['Tokens', [tokens(usage), ...more].filter(Boolean).join(', ')]]
}
