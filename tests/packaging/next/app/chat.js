'use client'

import { Agent } from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'
import { useAgent } from 'belay-agents/react'
import { useEffect, useState } from 'react'
import { ask } from '../src/ask.js'

export function Chat({ baseURL }) {
  const { messages } = useAgent(() => {
    const model = new OpenAIModel({ api: 'chat', apiKey: 'dummy', clientConfig: { baseURL } })
    return new Agent({ model })
  })
  const [answer, setAnswer] = useState()
  useEffect(() => {
    ask(baseURL).catch(String).then(setAnswer)
  }, [baseURL])

  return (
    <>
      <p id="client">{`${messages.length} messages`}</p>
      {answer && <output>{answer}</output>}
    </>
  )
}
