import { Agent } from 'belay-agents'

globalThis.agent = new Agent()
