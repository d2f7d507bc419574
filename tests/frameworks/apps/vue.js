import { provideAgent, ToolCall, useAgent, useAgentContext, useThreads, useTool } from 'belay-agents/vue'
import { createApp, createSSRApp, h, onMounted, reactive, ref, watch } from 'vue'
import { renderToString } from 'vue/server-renderer'
import { addOptions, cardText, control, noThreads, partsOf } from './shared.js'

const Counter = {
  props: ['name'],
  setup({ name }) {
    const count = ref(0)
    // Passed on by a watcher, so the model is right only if Vue's flush is waited for.
    const echo = ref(0)
    watch(count, (value) => (echo.value = value), { flush: 'post' })
    useAgentContext(`Counter ${name}`, echo)
    useTool(() => ({
      ...addOptions(name, count.value),
      callback: async ({ by }) => {
        await control.held
        count.value += by
        return `${name} was ${count.value - by}`
      },
      render: (call) => card(cardText(name, count.value, call), call),
    }))
    return () => h('output', count.value)
  },
}

const card = (text, { approval, approve, deny }) =>
  h('div', [
    h('p', text),
    approval && [h('input'), h('button', { onClick: approve }, 'Approve'), h('button', { onClick: deny }, 'Deny')],
  ])

const Chat = {
  setup() {
    const { messages, reply, status, send, resume } = useAgent()
    onMounted(resume)
    const fallback = (call) => card(`${call.name}: ${call.status}`, call)
    return () =>
      h('section', { class: status.value.type }, [
        partsOf(messages.value, reply.value).map(({ key, part }) =>
          part.type === 'tool' ? h(ToolCall, { key, part }, fallback) : h('p', { key }, part.text),
        ),
        h('button', { onClick: () => send('Go') }, 'Send'),
      ])
  },
}

/** Its props are deeply reactive, agent and threads included. */
const appOf = (props) => ({
  setup() {
    const { threads, agent: opened, openError } = useThreads(props.threads ?? noThreads, () => props.threadId)
    const agent = () => props.agent ?? opened.value
    provideAgent(agent)
    return () => [
      (props.counters ?? []).map((name) => h(Counter, { key: name, name })),
      agent() && h(Chat),
      threads.value.map(({ id, title }) => h('li', { key: id }, title)),
      openError.value && h('em', openError.value.message),
    ]
  },
})

export const renderOnServer = (props) => renderToString(createSSRApp(appOf(props)))

export function start(element, given) {
  const props = reactive(given)
  const app = (element.hasChildNodes() ? createSSRApp : createApp)(appOf(props))
  app.mount(element)
  return { update: (changes) => Object.assign(props, changes), stop: () => app.unmount() }
}
