import { Agent, init, OpenAIModel, tool } from 'belay-agents/slim'
import { converse } from './converse.js'
import { show } from './show.js'

export function start(wasmUrl) {
  show(async (baseURL) => {
    await init(wasmUrl)
    return converse({ Agent, OpenAIModel, tool }, baseURL)
  })
}
