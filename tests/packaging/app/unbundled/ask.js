// By path, since a worker has no import map.

import { Agent, tool } from '../node_modules/belay-agents/pkg/entries/index.js'
import { OpenAIModel } from '../node_modules/belay-agents/pkg/entries/openai.js'
import { converse } from '../src/converse.js'

export const ask = (baseURL) => converse({ Agent, OpenAIModel, tool }, baseURL)
