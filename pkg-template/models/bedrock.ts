// `Agent` has the class for its default model. Only an app that uses it by name gets the code for regions and credentials.
import { clientRules, connect } from './bedrock-client.js'
import { BedrockModel as Bare, client } from './bedrock-model.js'

export type { AwsCredentials, BedrockClientConfig } from './bedrock-client.js'
export type {
  BedrockCacheConfig,
  BedrockCacheTTL,
  BedrockGuardrailConfig,
  BedrockGuardrailRedactionConfig,
  BedrockModelConfig,
  BedrockModelOptions,
} from './bedrock-model.js'

/**
 * A model on Amazon Bedrock, through the Converse API.
 *
 * ```ts
 * const model = new BedrockModel({ region: 'us-west-2', apiKey: () => fetchShortTermKey() })
 * ```
 */
export const BedrockModel = /* @__PURE__ */ withClient()
export type BedrockModel = Bare

function withClient(): typeof Bare {
  client.rules = clientRules
  client.connect = connect
  return Bare
}
