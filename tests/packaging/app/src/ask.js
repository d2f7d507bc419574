import * as root from 'belay-agents'
import * as anthropic from 'belay-agents/models/anthropic'
import * as bedrock from 'belay-agents/models/bedrock'
import * as google from 'belay-agents/models/google'
import * as openai from 'belay-agents/models/openai'
import * as routing from 'belay-agents/models/routing'
import * as vercel from 'belay-agents/models/vercel'
import * as storage from 'belay-agents/storage'
import * as testing from 'belay-agents/testing'
import * as ui from 'belay-agents/ui'
import * as hitl from 'belay-agents/vended-interventions/hitl'
import { converse } from './converse.js'

// Every entry that needs no peer is kept whole, so that tree shaking cannot hide an import of one.
const everything = Object.assign(
  {},
  root,
  anthropic,
  bedrock,
  google,
  openai,
  routing,
  vercel,
  storage,
  testing,
  ui,
  hitl,
)

export const ask = (baseURL) => converse(everything, baseURL)
