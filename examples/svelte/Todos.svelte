<script>
import { useAgentContext, useTool } from 'belay-agents/svelte'

const todos = $state(JSON.parse(localStorage.getItem('todos')) ?? [])

useAgentContext('The to-do list', () => todos)

useTool({
  name: 'add_todo',
  description: 'Adds an item to the list.',
  inputSchema: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
  needsApproval: true,
  callback: ({ text }) => {
    todos.push(text)
    localStorage.setItem('todos', JSON.stringify(todos))
    return 'Added.'
  },
})
</script>

<h1>To do</h1>
<ul>
  {#each todos as text}
    <li>{text}</li>
  {/each}
</ul>
