import { Agent } from 'belay-agents'
import { IndexedDbStorage } from 'belay-agents/storage'
import { ScriptedModel } from 'belay-agents/testing'
import { createThreads } from 'belay-agents/ui'
import { serveThreads } from 'belay-agents/worker'

/** Calls the page's tool, and then says the page's context. */
function replies({ messages }) {
  const { content } = messages.at(-1)
  return content[0].type === 'toolResultBlock'
    ? content.at(-1).text.split('\n').at(-1)
    : { toolCalls: [{ name: 'add' }] }
}

const faults = self.name === 'first' ? ['ok', 'stall'] : ['drop']
const createAgent = (sessionManager) => new Agent({ model: new ScriptedModel({ replies, faults }), sessionManager })
serveThreads(createThreads({ storage: new IndexedDbStorage(), createAgent }))

self.onmessage = ({ data }) => {
  if (data === 'close') self.close()
  else throw new Error('Boom')
}
