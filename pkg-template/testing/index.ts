export { type Fault, type FaultPlan, type RandomFaultsOptions, randomFaults } from './faults.js'
export { type FlakyFetchOptions, flakyFetch } from './flaky-fetch.js'
export {
  type ScriptedCall,
  ScriptedModel,
  type ScriptedModelConfig,
  type ScriptedModelOptions,
} from './scripted-model.js'
export type { ScriptedReply } from './scripted-reply.js'
