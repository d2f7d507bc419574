import { useAgentContext, useTool } from 'belay-agents/react'
import { useEffect, useState } from 'react'

export function Todos() {
  const [todos, setTodos] = useState(() => JSON.parse(localStorage.getItem('todo-items')) ?? [])
  useEffect(() => localStorage.setItem('todo-items', JSON.stringify(todos)), [todos])

  useAgentContext('The to-do list', todos)
  useTool({
    name: 'add_todo',
    description: 'Adds an item to the list.',
    inputSchema: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
    needsApproval: true,
    callback: ({ text }) => {
      setTodos((others) => [...others, { id: crypto.randomUUID(), text }])
      return 'Added.'
    },
  })

  return (
    <>
      <h1>To do</h1>
      <ul>
        {todos.map(({ id, text }) => (
          <li key={id}>{text}</li>
        ))}
      </ul>
    </>
  )
}
