import * as glue from '../wasm/core.js'
import { type Links, link, load, newLinks, turnToWholeFor } from './load.js'
import type { Piece } from './unpack.js'

/** One life of the wasm instance. A panic ends it, and nothing that it handed out may be touched afterwards. */
export interface Instance {
  failure?: Error
  /** Called when it fails. */
  readonly waiting: Set<() => void>
  links?: Links
}

/** Code that is not in the core: see scripts/lib/parts.js. Without `pieces`, an entry supplies them. */
interface Part<Exports> {
  name: string
  exports?: Exports
  pieces?: Piece[]
}

let current: Instance | undefined

/** The Rust runtime. It is compiled on first use and synchronously, so importing costs nothing and needs no `init()`. */
export function rust(): typeof glue
/** The exports of a part, which is compiled and linked on its own first use. */
export function rust<Exports>(part: Part<Exports>): Exports
export function rust(part?: Part<unknown>): unknown {
  const live = instance()
  if (!part) return glue
  live.links ??= newLinks()
  link(live.links, part.name, part.pieces)
  return part.exports
}

/**
 * For a model's constructor. An app that mixes `slim` with other entries may have started on the inlined core, and have
 * this part only in the file that it then gave to `init`.
 */
export function expectPart(name: string): void {
  if (current && turnToWholeFor(name)) abandon(current, "it was replaced by the one from 'belay-agents/slim'")
}

export function instance(): Instance {
  if (current && !current.failure) return current
  if (!current) load()
  const started: Instance = { waiting: new Set() }
  glue.watchInstance(
    (panic: string) => fail(started, panic),
    (promise: Promise<unknown>) => shielded(promise, started),
  )
  current = started
  return started
}

/** For a trap that was no panic, such as running out of memory. */
export function abandon(trapped: Instance, cause: unknown): void {
  if (trapped.failure) return
  fail(trapped, cause)
  glue.abandonInstance()
}

function fail(failed: Instance, cause: unknown): void {
  const message = `Belay's runtime failed (${cause}) and has been restarted. The conversation is intact: invoke again.`
  failed.failure ??= new Error(message, { cause })
  for (const wake of failed.waiting) wake()
}

/** A promise's callbacks cannot be removed, so they are kept from running once their instance is gone. */
function shielded(promise: Promise<unknown>, owner: Instance): object {
  type Callback = (value: unknown) => void
  const guard = (callback: Callback) => (value: unknown) => owner.failure ?? callback(value)
  // biome-ignore lint/suspicious/noThenProperty: Rust awaits this in the promise's place.
  return { then: (resolved: Callback, rejected: Callback) => promise.then(guard(resolved), guard(rejected)) }
}
