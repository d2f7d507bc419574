import { provideAgent } from 'belay-agents/vue'
import { createRenderer } from 'vue'

/** Vue can mount components with no DOM, so it stands for all three frameworks in tests of what they share. */
const { createApp } = createRenderer({
  createComment: () => ({}),
  createText: () => ({}),
  insert() {},
  remove() {},
  parentNode() {},
  nextSibling() {},
})

/** Mounts a component that provides the agent and runs `setup`, and whose render function is `draw`. Gives a function that unmounts it. */
export function mount(agent, setup, draw = () => null) {
  const app = createApp({
    setup() {
      provideAgent(agent)
      setup?.()
      return draw
    },
  })
  const errors = []
  app.config.errorHandler = (error) => errors.push(error)
  app.config.warnHandler = () => {}
  app.mount({})
  if (errors.length > 0) throw errors[0]
  return () => app.unmount()
}
