import * as is from '../base/options.js'
import { copyJsonStrictly, type JSONValue } from '../content/json.js'
import type { Model } from '../models/model.js'
import type { ModelRouter } from './router.js'

export interface RoutingCandidateOptions {
  readonly model: Model | ModelRouter
  /** Unique within its router. */
  readonly name?: string
  /** What the model is good for. `ClassifierStrategy` chooses by it. */
  readonly description?: string
  /** More facts for a strategy to choose by. `ClassifierStrategy` sends them to its model, so put no secret here. */
  readonly metadata?: Readonly<Record<string, JSONValue>>
  /** Whether the model needs no network. It overrides what the model says, and what its endpoint suggests. */
  readonly worksOffline?: boolean
}

/** A model, with what a routing strategy should know of it. */
export class RoutingCandidate {
  readonly model: Model | ModelRouter
  declare readonly name?: string
  declare readonly description?: string
  declare readonly metadata?: Readonly<Record<string, JSONValue>>
  declare readonly worksOffline?: boolean

  constructor(options: RoutingCandidateOptions) {
    is.checkOptions('RoutingCandidate', options, {
      model: is.required({ ...is.object, expects: 'a Model or a ModelRouter' }),
      name: is.string,
      description: is.string,
      metadata: is.object,
      worksOffline: is.boolean,
    })
    const { model, name, description, metadata, worksOffline } = options
    this.model = model
    if (name !== undefined) this.name = name
    if (description !== undefined) this.description = description
    if (worksOffline !== undefined) this.worksOffline = worksOffline
    if (metadata !== undefined) {
      copyJsonStrictly(metadata, 'metadata')
      this.metadata = metadata
    }
    // A subclass has yet to set its own fields.
    if (new.target === RoutingCandidate) Object.freeze(this)
  }
}
