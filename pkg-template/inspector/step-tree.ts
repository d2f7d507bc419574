// The runs of one recorder. All that goes in is cleaned of keys and counted against the limits here.
import type { Usage } from '../content/usage.js'
import type { Secrets } from '../models/redact.js'
import { Keys } from './keys.js'
import { type Clean, ClippedText } from './text.js'
import type { Step, StepFacts, StepTexts } from './types.js'

const MOST_RUNS = 50
const MOST_STEPS = 2000
const MOST_CHARACTERS = 8_000_000
const LONGEST_LABEL = 400

type TextName = keyof StepTexts

interface Clock {
  elapsedMs: number
  /** Absent while it stands still. */
  since: number | undefined
}

interface Entry {
  parent: Step | undefined
  /** Its outermost run's. */
  clock: Clock
  characters: { [Name in TextName]?: number }
}

/** Writing to a step that has been dropped does nothing. */
export class StepTree {
  readonly runs: Step[] = []
  /** Oldest first. */
  readonly #entries = new Map<Step, Entry>()
  readonly #keys = new Keys()
  readonly #onChange: () => void
  #characters = 0
  #lastId = 0

  constructor(onChange: () => void) {
    this.#onChange = onChange
  }

  /** With no parent, it is an outermost run. */
  open(parent: Step | undefined, kind: Step['kind'], name: string, note = ''): Step {
    const labels = { name: this.#label(name), note: this.#label(note) }
    const startMs = parent ? this.now(parent) : 0
    const step: Step = {
      id: ++this.#lastId,
      kind,
      ...labels,
      outcome: 'running',
      startMs,
      facts: {},
      texts: {},
      steps: [],
    }
    const clock = parent ? this.#entries.get(parent)?.clock : { elapsedMs: 0, since: performance.now() }
    if (!clock) return step
    const siblings = parent?.steps ?? this.runs
    siblings.push(step)
    this.#entries.set(step, { parent, clock, characters: {} })
    this.#trim()
    return step
  }

  /** Carries on an outermost run that has ended. */
  reopen(run: Step): void {
    const entry = this.#entries.get(run)
    if (!entry) return
    entry.clock.since = performance.now()
    for (const name of ['error', 'responseHeaders', 'responseBody'] as const) this.write(run, name, '')
    Object.assign(run, { outcome: 'running', note: '', facts: { startedAt: run.facts.startedAt } })
    delete run.endMs
  }

  /** What it holds that is still running is stopped. A step ends only once. */
  end(step: Step, outcome: Step['outcome'], note?: string): void {
    const entry = this.#entries.get(step)
    if (!entry || step.outcome !== 'running') return
    const rest = outcome === 'paused' ? 'paused' : 'stopped'
    for (const inner of [...step.steps]) this.end(inner, rest, rest)
    // A text that was live is now kept as it stands.
    for (const [name, text] of Object.entries(step.texts)) this.#keep(step, name as TextName, text)
    step.outcome = outcome
    step.endMs = this.now(step)
    if (note !== undefined) step.note = this.#label(note)
    if (!entry.parent) Object.assign(entry.clock, { elapsedMs: step.endMs, since: undefined })
    this.#trim()
  }

  /** The time on the clock of a step's outermost run. */
  now(step: Step): number {
    const { elapsedMs = 0, since } = this.#entries.get(step)?.clock ?? {}
    return Math.round(elapsedMs + (since === undefined ? 0 : performance.now() - since))
  }

  state(step: Step, facts: { [Name in keyof StepFacts]?: StepFacts[Name] | undefined }): void {
    for (const [name, value] of Object.entries(facts)) {
      if (typeof value === 'string') Object.assign(step.facts, { [name]: this.#label(value) })
      else if (typeof value === 'number') Object.assign(step.facts, { [name]: value })
    }
    this.#onChange()
  }

  /** An empty text removes the one that was there. */
  write(step: Step, name: TextName, text: string): void {
    this.#keep(step, name, new ClippedText().add(text).read(this.#keys.clean))
    this.#trim()
  }

  /** A text that changes often, and so is made only when it is read, until its step ends. */
  writeLive(step: Step, name: TextName, read: (clean: Clean) => string): void {
    const get = () => read(this.#keys.clean)
    if (step.outcome === 'running')
      Object.defineProperty(step.texts, name, { get, enumerable: true, configurable: true })
  }

  spend(step: Step, usage: Usage): void {
    for (let holder: Step | undefined = step; holder; holder = this.#entries.get(holder)?.parent) {
      holder.usage ??= { inputTokens: 0, outputTokens: 0, totalTokens: 0 }
      for (const [name, count] of Object.entries(usage) as [keyof Usage, unknown][]) {
        if (typeof count === 'number') holder.usage[name] = (holder.usage[name] ?? 0) + count
      }
    }
  }

  /** A key is first known when it is used, by when a person may have typed it or a tool returned it. */
  learn(secrets: Secrets): void {
    const clean = this.#keys.learn(secrets)
    if (!clean) return
    for (const [step, entry] of this.#entries) {
      Object.assign(step, { name: clean(step.name), note: clean(step.note) })
      for (const name of Object.keys(entry.characters) as TextName[]) {
        this.#keep(step, name, clean(step.texts[name] ?? ''))
      }
    }
  }

  /** Drops all runs but one that is going on. */
  clear(): void {
    for (const run of this.runs.filter(({ outcome }) => outcome !== 'running')) this.#drop(run)
    this.#onChange()
  }

  #label(text: string): string {
    return new ClippedText(LONGEST_LABEL).add(text).read(this.#keys.clean)
  }

  #keep(step: Step, name: TextName, text: string): void {
    const entry = this.#entries.get(step)
    if (!entry) return
    this.#characters += text.length - (entry.characters[name] ?? 0)
    entry.characters[name] = text.length
    if (text)
      Object.defineProperty(step.texts, name, { value: text, enumerable: true, configurable: true, writable: true })
    else delete step.texts[name]
  }

  /** Earlier runs go first, then the oldest steps of the last run, and of those the ones that have ended. */
  #trim(): void {
    while (this.runs.length > MOST_RUNS || this.#entries.size > MOST_STEPS || this.#characters > MOST_CHARACTERS) {
      const [first, second] = this.runs
      const inner = second ? [] : [...this.#entries.keys()].slice(1)
      this.#drop((inner.find(({ outcome }) => outcome !== 'running') ?? inner[0] ?? first) as Step)
    }
    this.#onChange()
  }

  #drop(step: Step): void {
    const parent = this.#entries.get(step)?.parent
    const siblings = parent?.steps ?? this.runs
    siblings.splice(siblings.indexOf(step), 1)
    if (parent) parent.dropped = (parent.dropped ?? 0) + 1
    const dropped = [step]
    for (const each of dropped) {
      for (const count of Object.values(this.#entries.get(each)?.characters ?? {})) this.#characters -= count
      this.#entries.delete(each)
      dropped.push(...each.steps)
    }
  }
}
