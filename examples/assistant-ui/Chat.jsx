import { AssistantRuntimeProvider, ComposerPrimitive as Composer, ThreadPrimitive as Thread } from '@assistant-ui/react'
import { useAgent } from 'belay-agents/react'
import { useEffect } from 'react'
import { Message } from './Message.jsx'
import { useBelayRuntime } from './runtime.js'

export function Chat() {
  const chat = useAgent()
  const { status, resume, retry } = chat

  // Carries on a run that a reload has cut off.
  useEffect(() => void resume(), [resume])

  return (
    <AssistantRuntimeProvider runtime={useBelayRuntime(chat)}>
      <Thread.Root>
        <Thread.Messages>{({ message }) => <Message message={message} />}</Thread.Messages>
        <p role="status">
          {status.type} {status.error?.message}
        </p>
        <Composer.Root>
          <Composer.Input aria-label="Message" placeholder="Buy a new rope" />
          {chat.busy && <Composer.Cancel>Stop</Composer.Cancel>}
          {status.type === 'failed' && (
            <button type="button" onClick={retry}>
              Retry
            </button>
          )}
          <Composer.Send>Send</Composer.Send>
        </Composer.Root>
      </Thread.Root>
    </AssistantRuntimeProvider>
  )
}
