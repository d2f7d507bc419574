import * as is from '../../base/options.js'

export interface Naming {
  /** Replaces the name that the model calls the tool by. */
  name?: string
  /** Replaces what the model is told of the tool. */
  description?: string
}

export const namingRules = { name: is.text, description: is.text }
