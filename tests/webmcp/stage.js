// Runs in the page: sets up one implementation of WebMCP, and gives the tests what they share.
import * as belay from 'belay-agents'
import { ScriptedModel } from 'belay-agents/testing'
import * as webmcp from 'belay-agents/webmcp'

const SET_UPS = {
  Chromium() {},

  async 'the polyfill'() {
    // It installs itself only where there is no WebMCP.
    delete Document.prototype.modelContext
    delete SubmitEvent.prototype.agentInvoked
    delete SubmitEvent.prototype.respondWith
    const { initializeWebMCPPolyfill } = await import('@mcp-b/webmcp-polyfill')
    initializeWebMCPPolyfill()
    if (!document.modelContext.__isWebMCPPolyfill) throw new Error('The polyfill is not in use')
  },

  /** Chromium's own, with the changes that are announced for 160. */
  "Chrome 160's shapes"() {
    const context = document.modelContext
    const [getTools, executeTool] = [context.getTools.bind(context), context.executeTool.bind(context)]
    const originals = new WeakMap()
    class Tool {}
    for (const key of ['name', 'description', 'inputSchema', 'outputSchema', 'annotations', 'source']) {
      Object.defineProperty(Tool.prototype, key, {
        get() {
          return originals.get(this)[key === 'source' ? 'window' : key] ?? null
        },
      })
    }
    function wrap(original) {
      const tool = new Tool()
      originals.set(tool, original)
      return tool
    }
    context.getTools = async () => (await getTools()).map(wrap)
    context.executeTool = (tool, ...rest) => executeTool(originals.get(tool), ...rest)
    context.waited = []
    context.waitForToolsUntil = (promise) => context.waited.push(promise)
  },
}

export async function setUp(implementation) {
  await SET_UPS[implementation]()
  const context = document.modelContext
  const warnings = []
  belay.configureLogging({ debug() {}, info() {}, warn: (line) => warnings.push(line), error() {} })
  let ended = new AbortController()

  const stage = {
    ...belay,
    ...webmcp,
    warnings,
    /** The calls of tools that were made with `register` or `counted`. */
    ran: [],

    /** Takes away all that a test has put in the page. */
    reset() {
      ended.abort()
      ended = new AbortController()
      document.body.replaceChildren()
      warnings.length = stage.ran.length = 0
    },

    /** Registers a tool as a page does, and gives the function that removes it. */
    async register(name, run = () => 'ok', more = {}) {
      const removed = new AbortController()
      const execute = (input, options) => stage.ran.push([name, input]) && run(input, options)
      const signal = AbortSignal.any([removed.signal, ended.signal])
      await context.registerTool({ name, description: `Does ${name}.`, execute, ...more }, { signal })
      return () => removed.abort()
    },

    counted: (name, { callback = () => 'ok', ...more } = {}) =>
      belay.tool({
        name,
        description: `Does ${name}.`,
        callback: (input, context) => stage.ran.push([name, input]) && callback(input, context),
        ...more,
      }),

    /** An agent whose model makes these calls, one a turn, and then answers. A call is a name, or `[name, input]`. */
    agentCalling(calls, config = {}) {
      const replies = calls.map((call) => [call].flat()).map(([name, input]) => ({ toolCalls: [{ name, input }] }))
      const model = new ScriptedModel({ replies: [...replies, 'Done'] })
      return new belay.Agent({ model, plugins: [new webmcp.WebMcpTools()], ...config })
    },

    /** The names of the tools that each model call was shown. */
    shownTo: ({ model }) => model.calls.map(({ toolSpecs = [] }) => toolSpecs.map(({ name }) => name)),

    resultsOf: ({ messages }) =>
      messages
        .flatMap(({ content }) => content.filter(({ type }) => type === 'toolResultBlock'))
        .map(({ status, content }) => `${status}: ${content.map((block) => block.text ?? block.type).join(' ')}`),

    offer: (agent, options) => webmcp.offerTools(agent, { signal: ended.signal, ...options }),

    listed: async () => (await context.getTools()).map(({ name }) => name),

    /** Calls a tool as the browser's agent would, and gives its result in the form of `resultsOf`. */
    async call(name, input = {}, options = {}) {
      const tool = (await context.getTools()).find((tool) => tool.name === name)
      const text = await context.executeTool(tool, context.__isWebMCPPolyfill ? JSON.stringify(input) : input, options)
      const { isError, content } = JSON.parse(text)
      return `${isError ? 'error' : 'success'}: ${content.map((item) => item.text ?? JSON.stringify(item)).join(' ')}`
    },

    async until(isMet) {
      while (!(await isMet())) await new Promise((resolve) => setTimeout(resolve, 5))
    },
  }
  globalThis.stage = stage
}
