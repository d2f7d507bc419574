import { ask } from '../src/ask.js'
import { Chat } from './chat.js'

export default async function Page({ searchParams }) {
  const { model } = await searchParams
  return (
    <>
      <p id="server">{await ask(model)}</p>
      <Chat baseURL={model} />
    </>
  )
}
