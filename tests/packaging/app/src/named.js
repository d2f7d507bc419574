// Named imports let a bundler skip modules, and it must not skip the one that supplies the wasm.
import { Agent, tool } from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { converse } from './converse.js'
import { show } from './show.js'

show((baseURL) => converse({ Agent, OpenAIModel, tool }, baseURL))
