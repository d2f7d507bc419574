// The root's BedrockModel. It supplies its part as the subpath does, but in a way that a bundler drops if it is unused.
// That is also why this folder is not among the package's `sideEffects`.
import { BedrockModel as Original } from '../../models/bedrock.js'
import { supplied } from '../../runtime/source.js'
import { pieces } from '../../wasm/inline/bedrock.js'

/** A model on Amazon Bedrock, through the Converse API. */
export const BedrockModel = /* @__PURE__ */ withPart()
export type BedrockModel = Original

function withPart(): typeof Original {
  supplied.parts.bedrock = pieces
  return Original
}
