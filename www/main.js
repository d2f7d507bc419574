import { AfterInvocationEvent, Agent, BeforeModelCallEvent, SessionManager } from 'belay-agents'
import 'belay-agents/inspector'
import { IndexedDbStorage } from 'belay-agents/storage'
import { getAgentStore } from 'belay-agents/ui'
import { HumanInTheLoop } from 'belay-agents/vended-interventions/hitl'
import { byId, element } from './dom.js'
import { Faults } from './faults.js'
import { standInModel } from './models.js'
import { offerModels } from './settings.js'
import { Status } from './status.js'
import { harmlessTools, savedNotes, tools } from './tools.js'
import { Transcript } from './transcript.js'

const TEST_QUESTION = 'What is belaying?'

/** In events of the stand-in's answer to that question. */
const HALF_AN_ANSWER = 40

/** How near the end, in pixels, a reader must be for the page to follow new text. */
const FOLLOW_WITHIN = 60

const prompt = byId('prompt')
const scroller = byId('scroller')
const inspector = byId('inspector')
const faults = new Faults()

let choice
let chat
let isFollowing = true

function openChat() {
  const session = new SessionManager({ sessionId: 'playground', storage: new IndexedDbStorage(), durable: true })
  const agent = new Agent({
    model: choice.model,
    tools,
    interventions: [new HumanInTheLoop({ allowedTools: harmlessTools })],
    sessionManager: session,
  })
  agent.addHook(BeforeModelCallEvent, async () => {
    agent.model = choice.scripted ? standInModel(await faults.nextEndpoint()) : choice.model
  })
  agent.addHook(AfterInvocationEvent, () => faults.heal())

  inspector.agent = agent

  const store = getAgentStore(agent)
  const views = { transcript: new Transcript(), status: new Status(store) }
  chat = { agent, session, store, ...views, close: store.subscribe(draw) }
  draw()
}

function draw() {
  const { agent, store, transcript, status } = chat
  const state = store.getSnapshot()
  const isEmpty = state.messages.length === 0
  byId('welcome').hidden = !isEmpty || state.status.type === 'loading'
  transcript.show(state)
  status.show(state, failedAttempts())
  if (isFollowing && !isEmpty) scroller.scrollTop = scroller.scrollHeight

  byId('send').hidden = state.busy
  byId('stop').hidden = !state.busy
  byId('send').disabled = !canSend()
  for (const test of byId('tests').children) test.ariaDisabled = !canSend()
  drawNotes(savedNotes(agent))
}

function failedAttempts() {
  const steps = inspector.recorder.runs.at(-1)?.steps ?? []
  return steps.filter(({ kind, outcome }) => kind === 'attempt' && outcome === 'error').length
}

function drawNotes(notes) {
  const list = byId('notes').querySelector('ol')
  byId('notes').hidden = notes.length === 0
  if (list.children.length !== notes.length) list.replaceChildren(...notes.map((note) => element('li', {}, note)))
}

function canSend() {
  const { busy, approvals } = chat.store.getSnapshot()
  return !busy && approvals.length === 0
}

/** False if the text could not be sent just now. */
function send(text) {
  if (!text || !canSend()) return false
  chat.store.send(text)
  isFollowing = true
  return true
}

/** Sends the text of a button, after arming its fault if it has one. */
function sendWithFault({ value, dataset: { fault } }) {
  if (!canSend()) return
  if (fault === 'drop') inspector.recorder.inject([{ type: 'drop', afterEvents: HALF_AN_ANSWER }])
  else faults.arm(fault)
  send(value || TEST_QUESTION)
}

function stop() {
  chat.store.stop()
  prompt.focus()
}

function useModel(chosen) {
  choice = chosen
  byId('model-name').textContent = choice.name
  for (const node of document.querySelectorAll('#scripted-notice, [data-fault]')) node.hidden = !choice.scripted
}

/** After anything but a reload the person is asked first, since the run may be going on in another tab. */
function resumeAfterReload() {
  if (performance.getEntriesByType('navigation')[0]?.type === 'reload') chat.store.resume()
}

byId('composer').addEventListener('submit', (event) => {
  event.preventDefault()
  if (send(prompt.value.trim())) prompt.value = ''
  prompt.focus()
})

prompt.addEventListener('keydown', (event) => {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return
  event.preventDefault()
  prompt.form.requestSubmit()
})

scroller.addEventListener('scroll', () => {
  isFollowing = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < FOLLOW_WITHIN
})

byId('stop').addEventListener('click', stop)

addEventListener('keydown', (event) => {
  if (event.key === 'Escape' && chat.store.getSnapshot().busy && !byId('settings').open) stop()
})

for (const suggestion of byId('suggestions').children) {
  suggestion.addEventListener('click', () => {
    sendWithFault(suggestion)
    scroller.focus()
  })
}

for (const test of byId('tests').children) test.addEventListener('click', () => sendWithFault(test))

byId('toggle-network').addEventListener('click', ({ currentTarget: toggle }) => {
  toggle.ariaExpanded = toggle.ariaExpanded !== 'true'
})

byId('new-chat').addEventListener('click', async () => {
  const { store, session, status } = chat
  await store.stop()
  try {
    await session.deleteSession()
  } catch (error) {
    return status.showProblem('The conversation could not be deleted', error)
  }
  chat.close()
  openChat()
  prompt.focus()
})

const hasLastModel = offerModels(useModel)
openChat()
if (hasLastModel) resumeAfterReload()
