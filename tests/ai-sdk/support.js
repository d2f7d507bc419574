import { AbstractChat, lastAssistantMessageIsCompleteWithApprovalResponses, uiMessageChunkSchema } from 'ai'
import { AgentChatTransport } from 'belay-agents/ai-sdk'

/** The `ai` package's own chat over an agent. `chunks` has all that it was sent, each checked by its schema. */
export async function chatOver(agent, messages) {
  const inner = new AgentChatTransport({ agent })
  const chunks = []
  const listeners = new Set()
  const watch = (stream) =>
    stream?.pipeThrough(
      new TransformStream({
        async transform(chunk, controller) {
          const { success, error } = await uiMessageChunkSchema().validate(chunk)
          if (!success) throw error
          chunks.push(chunk)
          controller.enqueue(chunk)
        },
      }),
    ) ?? null
  const tell = () => setImmediate(() => listeners.forEach((listener) => void listener()))
  const state = {
    status: 'ready',
    messages: messages ?? (await inner.loadMessages()),
    snapshot: structuredClone,
    pushMessage: (message) => state.replaceMessage(state.messages.length, message),
    replaceMessage(at, message) {
      state.messages = Object.assign([...state.messages], { [at]: structuredClone(message) })
      tell()
    },
  }
  const chat = new AbstractChat({
    state,
    transport: {
      resumeStreamIsReplay: inner.resumeStreamIsReplay,
      sendMessages: async (request) => watch(await inner.sendMessages(request)),
      reconnectToStream: async (request) => watch(await inner.reconnectToStream(request)),
    },
    sendAutomaticallyWhen: lastAssistantMessageIsCompleteWithApprovalResponses,
    onFinish: tell,
    onToolCall() {
      throw new Error("The kit was asked to run the agent's tool")
    },
  })
  const until = (holds) =>
    new Promise((resolve) => {
      const check = () => holds() && listeners.delete(check) && resolve()
      listeners.add(check)
      tell()
    })
  return Object.assign(chat, { chunks, until, shown: () => chat.messages.map(line), load: () => inner.loadMessages() })
}

export function line({ parts }) {
  const word = (part) =>
    part.text ?? (part.toolCallId ? `[${part.type.slice(5)} ${part.state}]` : `<${part.mediaType}>`)
  return parts.flatMap((part) => (part.type === 'step-start' ? [] : word(part))).join(' | ')
}
