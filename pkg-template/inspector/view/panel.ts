import type { Recorder } from '../recorder.js'
import type { Step } from '../types.js'
import { button, element, setChildren, setText } from './dom.js'
import { FaultPanel } from './fault-panel.js'
import { Row } from './row.js'

/** How often a run that is going on is drawn. */
const TICK_MS = 100

/** The least that the width stands for while a run goes on, so that its first bar is seen to grow. */
const SHORTEST_SCALE_MS = 2000

/** How near the end, in pixels, a reader must be for new steps to be scrolled to. */
const FOLLOW_WITHIN = 40

const LONGEST_TITLE = 60

/** All that the element draws for one recorder. */
export class Panel {
  readonly node: HTMLElement
  readonly #recorder: Recorder
  readonly #faults: FaultPanel
  readonly #picker = element('select', { 'aria-label': 'Run' })
  readonly #toolbar: HTMLElement
  readonly #timeline = element('ol', { class: 'timeline', 'aria-label': 'Timeline' })
  readonly #empty = element('p', { class: 'empty' }, 'No runs yet. Each attempt, wait and tool call is drawn here.')
  #options = new Map<Step, HTMLOptionElement>()
  /** An earlier run that the reader chose. With none, the latest is shown. */
  #picked: Step | undefined
  #shown: { run: Step; row: Row } | undefined
  #isDrawDue = false

  constructor(recorder: Recorder) {
    this.#recorder = recorder
    this.#faults = new FaultPanel(recorder)
    this.#picker.addEventListener('change', () => {
      const { selectedIndex } = this.#picker
      this.#picked = selectedIndex > 0 ? [...this.#options.keys()][selectedIndex] : undefined
      this.#draw()
    })
    const actions = [button('Export', () => this.#export()), button('Clear', () => recorder.clear())]
    this.#toolbar = element('div', { class: 'toolbar' }, this.#picker, ...actions)
    const parts = [this.#faults.node, this.#toolbar, this.#timeline, this.#empty]
    this.node = element('section', { 'aria-label': 'Inspector' }, ...parts)
    recorder.subscribe(() => this.#drawSoon(0))
    this.#draw()
  }

  /** In a frame, so that a hidden tab draws nothing. */
  #drawSoon(delayMs: number): void {
    if (this.#isDrawDue) return
    this.#isDrawDue = true
    const draw = () => {
      this.#isDrawDue = false
      this.#draw()
    }
    setTimeout(() => requestAnimationFrame(draw), delayMs)
  }

  #draw(): void {
    const { runs } = this.#recorder
    if (this.#picked && !runs.includes(this.#picked)) this.#picked = undefined
    const run = this.#picked ?? runs.at(-1)
    this.#empty.hidden = run !== undefined
    this.#drawToolbar(run)
    this.#drawTimeline(run)
    const isDown = this.#faults.draw()
    if (isDown || run?.outcome === 'running') this.#drawSoon(TICK_MS)
  }

  #drawToolbar(shown: Step | undefined): void {
    const runs = [...this.#recorder.runs].reverse()
    this.#options = new Map(runs.map((run) => [run, this.#options.get(run) ?? element('option', {})]))
    for (const [run, option] of this.#options) setText(option, titleOf(run))
    setChildren(this.#picker, [...this.#options.values()])
    const index = runs.indexOf(shown as Step)
    if (this.#picker.selectedIndex !== index) this.#picker.selectedIndex = index
    for (const control of this.#toolbar.children) control.setAttribute('aria-disabled', String(!shown))
  }

  #drawTimeline(run: Step | undefined): void {
    const timeline = this.#timeline
    if (run !== this.#shown?.run) {
      this.#shown = run && { run, row: new Row(run) }
      setChildren(timeline, this.#shown ? [this.#shown.row.node] : [])
    }
    if (!run) return
    const isAtEnd = timeline.scrollHeight - timeline.scrollTop - timeline.clientHeight < FOLLOW_WITHIN
    const isRunning = run.outcome === 'running'
    const now = this.#recorder.recording.tree.now(run)
    this.#shown?.row.draw(now)
    timeline.style.setProperty('--scale', String(Math.max(now, isRunning ? SHORTEST_SCALE_MS : 1)))
    if (isRunning && isAtEnd) timeline.scrollTop = timeline.scrollHeight
  }

  #export(): void {
    const run = this.#shown?.run
    if (!run) return
    const href = URL.createObjectURL(new Blob([this.#recorder.export(run)], { type: 'application/json' }))
    const time = run.facts.startedAt?.slice(0, 19).replaceAll(':', '-')
    element('a', { href, download: `belay-run-${time}.json` }).click()
    // Safari reads it some time after the click.
    setTimeout(() => URL.revokeObjectURL(href), 60_000)
  }
}

function titleOf({ facts, texts, outcome, note }: Step): string {
  const time = new Date(facts.startedAt ?? 0).toTimeString().slice(0, 8)
  const input = texts.input?.slice(0, LONGEST_TITLE) ?? 'No new input'
  return `${time} · ${input}${outcome === 'success' ? '' : ` · ${note || outcome}`}`
}
