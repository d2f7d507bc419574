import wasmUrl from 'belay-agents/belay.wasm?url'
import { start } from './slim.js'

start(wasmUrl)
