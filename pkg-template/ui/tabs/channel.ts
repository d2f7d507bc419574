const closer = /* @__PURE__ */ new FinalizationRegistry<() => void>((close) => close())

export interface Listener<Note> {
  hear(note: Note): void
  /** The page is back from the back/forward cache, where it heard nothing. */
  onReturn(): void
}

/** Opens a channel to other tabs, which keeps neither its listener nor a process alive. Gives the way to post on it. */
export function openChannel<Note>(name: string, listener: Listener<Note>): (note: Note) => void {
  return listen(name, new WeakRef(listener))
}

/** Apart from `openChannel`, so that no closure here can reach the listener itself. */
function listen<Note>(name: string, listener: WeakRef<Listener<Note>>) {
  const channel: BroadcastChannel & { unref?(): void } = new BroadcastChannel(name)
  const onShow = ({ persisted }: PageTransitionEvent) => persisted && listener.deref()?.onReturn()
  channel.onmessage = ({ data }) => listener.deref()?.hear(data)
  channel.unref?.()
  globalThis.addEventListener?.('pageshow', onShow)
  closer.register(listener.deref() as object, () => {
    channel.close()
    globalThis.removeEventListener?.('pageshow', onShow)
  })
  return (note: Note) => {
    channel.postMessage(note)
    // Node would exit with the note undelivered, unless its loop has to go round once more.
    const { setImmediate } = globalThis as { setImmediate?(task: () => void): void }
    setImmediate?.(() => setImmediate(() => {}))
  }
}
