// The model options that say how schemas are sent.
import * as is from '../base/options.js'

export interface SchemaConfig {
  /** Has the provider hold the model to each tool's schema. A tool that cannot be strict is named in a warning. */
  strictTools?: boolean
  /** Whether `structuredOutputSchema` is sent as a tool, which is the default, or as the provider's response format. */
  structuredOutput?: 'tool' | 'native'
}

export const structuredOutputRule = /* @__PURE__ */ is.oneOf('tool', 'native')
