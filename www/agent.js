// The agent of each thread. All of them talk to the model that was chosen last.
import { AfterInvocationEvent, Agent, BeforeModelCallEvent } from 'belay-agents'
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
  agent.addHook(BeforeModelCallEvent, async () => {
    const { scripted, model } = currentChoice()
    agent.model = scripted ? standInModel(await faults.nextEndpoint()) : model
  })
  agent.addHook(AfterInvocationEvent, () => faults.heal())
  return agent
}
