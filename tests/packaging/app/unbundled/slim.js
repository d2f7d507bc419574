import * as slim from '../node_modules/belay-agents/pkg/slim/index.js'
import { converse } from '../src/converse.js'
import { show } from '../src/show.js'

show(async (baseURL) => {
  await slim.init('/node_modules/belay-agents/pkg/wasm/belay_bg.wasm')
  return converse(slim, baseURL)
})
