// What a page that ends during an action leaves for the next. It is in `sessionStorage`, which belongs to one tab and
// can still be written as the page goes. `src/page/arrival.rs` decides what it proves.
import { rust } from '../runtime/wasm.js'
import { pagePart } from '../wasm/parts/page.js'

const KEY = 'belay:page-departure:1'

export interface Departure {
  /** The action's. */
  id: string
  /** The page that ended. Addresses have no query, which may hold a secret. */
  from: string
  /** Where the action led, if that is known. */
  to?: string | undefined
  /** How many navigations began. */
  starts: number
  /** The first page that came after. */
  arrival?: { type: string; at: string; isLinked: boolean; status: number }
}

export function placeOf(url: string | URL): string {
  return String(url).replace(/[?#].*/, '')
}

export function noteDeparture(departure: Departure): void {
  try {
    sessionStorage.setItem(KEY, JSON.stringify(departure))
  } catch {
    // Where storage is refused, the next page says that the outcome is unknown.
  }
}

/** Only the first page after a departure counts, since a reload of that page must not undo what it proved. */
export function noteArrival(): void {
  const departure = readDeparture()
  if (!departure || departure.arrival) return
  const [load] = performance.getEntriesByType('navigation') as PerformanceNavigationTiming[]
  const { type = '', name = '', redirectCount, responseStatus: status = 0 } = load ?? {}
  // Another referrer is a page in between that has no agent, such as an error's. A policy may leave only the origin.
  const referrer = placeOf(document.referrer)
  const isFromThere = referrer ? [departure.from, `${location.origin}/`].includes(referrer) : !!redirectCount
  // A script's reload makes a page its own referrer, and one that is redirected may end anywhere.
  const isLinked = type === 'reload' ? !!referrer && !redirectCount : isFromThere
  noteDeparture({ ...departure, arrival: { type, at: placeOf(name), isLinked, status } })
}

/** Throws unless that action is known to have loaded a page. */
export function checkArrival(id: string): void {
  const departure = readDeparture()
  const { from = '', to = '', starts = 0, arrival } = departure?.id === id ? departure : {}
  const { type = '', at = '', isLinked = false, status = 0 } = arrival ?? {}
  if (rust(pagePart).provesLoad(type, starts, !!to, at !== from, at === to || isLinked, status)) return
  // Never "not done", since a request may have left.
  throw new Error(
    'The run was cut off while this tool was running, so its outcome is unknown. Check before you repeat this.',
  )
}

export function readDeparture(): Departure | null | undefined {
  try {
    return JSON.parse(sessionStorage.getItem(KEY) as string)
  } catch {
    return undefined
  }
}
