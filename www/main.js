import 'belay-agents/inspector'
import { IndexedDbStorage } from 'belay-agents/storage'
import { createThreads } from 'belay-agents/ui'
import { createAgent } from './agent.js'
import { isOccupied, offerComposer } from './composer.js'
import { byId } from './dom.js'
import { faultsOf } from './faults.js'
import { ignoreSecondClicks } from './input.js'
import { Navigation } from './navigation.js'
import { attempt } from './problem.js'
import { offerModels } from './settings.js'
import { offerThreads } from './thread-list.js'

const TEST_QUESTION = 'What is belaying?'

/** In events of the stand-in's answer to that question. */
const HALF_AN_ANSWER = 40

let choice
const hasLastModel = offerModels((chosen) => {
  choice?.model.unload?.()
  choice = chosen
  byId('model-name').textContent = choice.name
  byId('change-model').title = choice.name
  byId('no-network').hidden = !choice.model.worksOffline
  for (const node of document.querySelectorAll('#scripted-notice, [data-fault]')) node.hidden = !choice.scripted
})

const threads = createThreads({
  storage: new IndexedDbStorage(),
  createAgent: (sessionManager) => createAgent(sessionManager, () => choice),
})
const navigation = new Navigation(threads)
offerThreads(threads, navigation)
offerComposer(() => navigation.chat)
ignoreSecondClicks()

/** Sends the text of a button, after arming its fault if it has one. */
function sendWithFault({ currentTarget: { value, dataset } }) {
  attempt('The message could not be sent', async () => {
    const chat = await navigation.chat
    if (isOccupied(chat.store.getSnapshot())) return
    if (dataset.fault === 'drop') byId('inspector').recorder.inject([{ type: 'drop', afterEvents: HALF_AN_ANSWER }])
    else faultsOf(chat.agent).arm(dataset.fault)
    await chat.say(value || TEST_QUESTION)
  })
}

for (const button of document.querySelectorAll(':is(#suggestions, #tests) button')) {
  button.addEventListener('click', sendWithFault)
}
byId('suggestions').addEventListener('click', () => byId('scroller').focus())

byId('toggle-network').addEventListener('click', ({ currentTarget: toggle }) => {
  toggle.ariaExpanded = toggle.ariaExpanded !== 'true'
})

// A reload carries on at once. Someone who comes back later is asked first.
if (hasLastModel && performance.getEntriesByType('navigation')[0]?.type === 'reload') {
  attempt('The chat could not be opened', async () => {
    const { store } = await navigation.chat
    if (store.getSnapshot().status.type !== 'idle') await store.resume()
  })
}
