// The agent of each thread. All of them talk to the model that was chosen last.
import { AfterInvocationEvent, AfterModelCallEvent, Agent, BeforeModelCallEvent } from 'belay-agents'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { faultsOf } from './faults.js'
import { standInModel } from './models.js'
import { harmlessTools, tools } from './tools.js'

export function createAgent(sessionManager, currentChoice) {
  const agent = new Agent({
    model: currentChoice().model,
    tools,
    interventions: [new HumanInTheLoop({ allowedTools: harmlessTools })],
    sessionManager,
  })
  const faults = faultsOf(agent)
  let called
  agent.addHook(BeforeModelCallEvent, async () => {
    called = currentChoice()
    agent.model = called.scripted ? standInModel(await faults.nextEndpoint()) : called.model
  })
  // A model in the page is unloaded when another is chosen, which fails its call.
  agent.addHook(AfterModelCallEvent, (event) => {
    if (event.error && called !== currentChoice()) event.retry = true
  })
  agent.addHook(AfterInvocationEvent, () => faults.heal())
  return agent
}
