const closer = /* @__PURE__ */ new FinalizationRegistry<BroadcastChannel>((channel) => channel.close())

export interface Listener<Note> {
  hear(note: Note): void
}

/** Opens a channel to other tabs, which keeps neither its listener nor a process alive. Gives the way to post on it. */
export function openChannel<Note>(name: string, listener: Listener<Note>): (note: Note) => void {
  const channel: BroadcastChannel & { unref?(): void } = new BroadcastChannel(name)
  closer.register(listener, channel)
  return listen(channel, new WeakRef(listener))
}

/** Apart from `openChannel`, so that no closure here can reach the listener itself. */
function listen<Note>(channel: BroadcastChannel & { unref?(): void }, listener: WeakRef<Listener<Note>>) {
  channel.onmessage = ({ data }) => listener.deref()?.hear(data)
  channel.unref?.()
  return (note: Note) => {
    channel.postMessage(note)
    // Node would exit with the note undelivered, unless its loop has to go round once more.
    const { setImmediate } = globalThis as { setImmediate?(task: () => void): void }
    setImmediate?.(() => setImmediate(() => {}))
  }
}
