import wasmUrl from 'belay-agents/belay.wasm'
import { start } from './slim.js'

start(wasmUrl)
