import { unlessAborted } from '../base/abort.js'
import type { PageReader } from './outline/reader.js'
import { isElement } from './outline/tree.js'

const POLL_MS = 50
/** The page has settled when nothing has changed for this many polls. Counted, so that a busy thread is not taken for quiet. */
const QUIET_POLLS = 4
const LONGEST_SETTLING_MS = 3000

/** Gives whether it came true in time. Rejects if the signal aborts. */
export async function waitUntil(isMet: () => unknown, ms: number, signal: AbortSignal): Promise<boolean> {
  for (const deadline = performance.now() + ms; !isMet(); ) {
    if (performance.now() > deadline) return false
    await unlessAborted(new Promise((resolve) => setTimeout(resolve, POLL_MS)), signal)
  }
  return true
}

/** Waits until the page, and the shadow root or frame of `element`, is neither changing nor marked as busy. */
export async function settle(reader: PageReader, signal: AbortSignal, element?: Element): Promise<void> {
  const trees = [document, element?.getRootNode() ?? document] as ParentNode[]
  const counts = (node: Node) => !reader.isExcluded(isElement(node) ? node : (node.parentElement ?? document.body))
  let quiet = 0
  const observer = new MutationObserver((records) => {
    if (records.some(({ target }) => counts(target))) quiet = 0
  })
  for (const tree of trees)
    observer.observe(tree, { subtree: true, childList: true, attributes: true, characterData: true })
  const isBusy = () =>
    document.readyState === 'loading' ||
    trees.some((tree) => [...tree.querySelectorAll('[aria-busy=true]')].some(counts))
  await waitUntil(() => quiet++ >= QUIET_POLLS && !isBusy(), LONGEST_SETTLING_MS, signal).finally(() =>
    observer.disconnect(),
  )
}
