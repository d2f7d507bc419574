export { AgentChatTransport, type AgentChatTransportOptions } from './transport.js'
