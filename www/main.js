import { Agent } from 'belay-agents'
import { standInModel } from './models.js'
import { offerModels } from './settings.js'
import { tools } from './tools.js'
import { Transcript } from './transcript.js'

const byId = (id) => document.getElementById(id)
const prompt = byId('prompt')
const transcript = new Transcript(byId('transcript'))

let agent
let currentRun

async function startConversation({ model, name, scripted }) {
  agent?.cancel()
  await currentRun
  agent = new Agent({ model, tools })
  transcript.clear()
  byId('model-name').textContent = name
  byId('scripted-notice').hidden = !scripted
  byId('drop-control').hidden = !scripted
  prompt.focus()
}

async function run(text) {
  showRunning(true)
  transcript.showPrompt(text)
  try {
    for await (const event of agent.stream(text)) transcript.showEvent(event)
  } catch (error) {
    transcript.showFailure(error)
  }
  showRunning(false)
}

function send(text) {
  currentRun = run(text).finally(() => {
    currentRun = undefined
  })
  prompt.focus()
}

function showRunning(running) {
  byId('send').hidden = running
  byId('stop').hidden = !running
  // Screen readers then read a reply once, and not word by word.
  byId('transcript').setAttribute('aria-busy', running)
}

function stop() {
  agent.cancel()
  prompt.focus()
}

/** The switch covers one connection, so reading it turns it off. */
function takeDropRequest() {
  const { checked } = byId('drop')
  byId('drop').checked = false
  return checked
}

byId('composer').addEventListener('submit', (event) => {
  event.preventDefault()
  const text = prompt.value.trim()
  if (!text || currentRun) return
  prompt.value = ''
  send(text)
})

prompt.addEventListener('keydown', (event) => {
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return
  event.preventDefault()
  prompt.form.requestSubmit()
})

for (const suggestion of byId('suggestions').children) {
  suggestion.addEventListener('click', () => send(suggestion.textContent))
}

byId('stop').addEventListener('click', stop)

addEventListener('keydown', (event) => {
  if (event.key === 'Escape' && currentRun && !byId('settings').open) stop()
})

offerModels({ takeDropRequest, onChoice: startConversation })
startConversation(standInModel({ takeDropRequest }))
