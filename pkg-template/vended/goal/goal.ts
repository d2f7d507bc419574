export * from './judge.js'
export * from './loop.js'
export type * from './types.js'
