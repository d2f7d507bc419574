import { start } from './slim.js'

start(new URL('belay-agents/belay.wasm', import.meta.url))
