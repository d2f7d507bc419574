// Every entry that works without `init()` imports this. It notes where the wasm is, and decodes and compiles nothing.
import { supplied } from '../runtime/source.js'
import { moduleOf } from '../runtime/unpack.js'
import { core } from '../wasm/inline/core.js'

supplied.core = () => moduleOf(core)

// Any agent may fall back on Bedrock, and few do. No other part may come late: the network may be what has failed.
supplied.downloads.bedrock = async () => {
  const { pieces } = await import('../wasm/inline/bedrock.js').catch((error) => {
    throw new Error(`Belay could not load its default model (${error}). Pass a BedrockModel, which needs no loading.`)
  })
  supplied.parts.bedrock = pieces
}
