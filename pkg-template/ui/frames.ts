const FRAME_MS = 16

/** How long to wait for a frame that may not come: hidden tabs, and their workers, draw none. */
const LONGEST_WAIT_MS = 250

/** Gives a function that has `task` run in the next frame, once however often it is called before then. */
export function oncePerFrame(task: () => void): () => void {
  let isScheduled = false
  return () => {
    if (isScheduled) return
    isScheduled = true
    const run = () => {
      clearTimeout(timer)
      if (frame !== undefined) cancelAnimationFrame(frame)
      isScheduled = false
      task()
    }
    const frame = typeof requestAnimationFrame === 'function' ? requestAnimationFrame(run) : undefined
    const timer = setTimeout(run, frame === undefined ? FRAME_MS : LONGEST_WAIT_MS)
  }
}
