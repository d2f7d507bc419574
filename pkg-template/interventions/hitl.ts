// The entry of `vended-interventions/hitl`. Pages' import maps name this file, so it stays here.
export * from '../composed/hitl.js'
