// WebKit takes a page's Web Locks away when it enters the back/forward cache, and later lets it run on without a word.
// Chromium and Firefox load such a page afresh. This makes all three do so.

/** Never resolves. It is set once the page has lost a lock, and all use of storage waits for it. */
export let lostLock: Promise<never> | undefined

/** Call the function that this gives when the lock is released. */
export function reloadIfCachedWithLock(): () => void {
  const onHide = ({ persisted }: PageTransitionEvent) => {
    if (!persisted) return
    lostLock = new Promise(() => {})
    // `reload` would send a form again, if this page is the answer to one. But with a fragment, `replace` only scrolls.
    addEventListener('pageshow', () =>
      location.href.includes('#') ? location.reload() : location.replace(location.href),
    )
  }
  globalThis.addEventListener?.('pagehide', onHide)
  return () => globalThis.removeEventListener?.('pagehide', onHide)
}
