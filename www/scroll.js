// Keeps the end of the conversation in view, unless the reader has scrolled away from it.
import { byId } from './dom.js'

/** In pixels. */
const NEAR_THE_END = 60

const scroller = byId('scroller')
let isFollowing = true
let lastTop = 0

export function followEnd() {
  isFollowing = true
}

export function keepAtEnd() {
  if (isFollowing && byId('welcome').hidden) scroller.scrollTop = scroller.scrollHeight
}

scroller.addEventListener('scroll', () => {
  const { scrollHeight, scrollTop, clientHeight } = scroller
  if (scrollHeight - scrollTop - clientHeight < NEAR_THE_END) isFollowing = true
  else if (scrollTop < lastTop) isFollowing = false
  lastTop = scrollTop
})

// The queue, a long draft and a phone's keyboard each take room from it.
new ResizeObserver(keepAtEnd).observe(scroller)
