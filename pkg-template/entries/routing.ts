import './with-wasm.js'

export * from '../composed/classifier-strategy.js'
export * from '../routing/candidate.js'
export * from '../routing/fallback-strategy.js'
export * from '../routing/router.js'
export type * from '../routing/strategy.js'
