export type { DeepPartial } from './deep-partial.js'
export { type OutputUpdate, streamOutput } from './stream-output.js'
