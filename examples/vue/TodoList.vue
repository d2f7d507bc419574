<script setup>
import { useAgentContext, useTool } from 'belay-agents/vue'
import { ref } from 'vue'

const todos = ref(JSON.parse(localStorage.getItem('todos')) ?? [])

useAgentContext('The to-do list', todos)

// The agent is in the worker, and this runs in the page.
useTool({
  name: 'add_todo',
  description: 'Adds an item to the list.',
  inputSchema: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
  needsApproval: true,
  callback: ({ text }) => {
    todos.value.push(text)
    localStorage.setItem('todos', JSON.stringify(todos.value))
    return 'Added.'
  },
})
</script>

<template>
  <h1>To do</h1>
  <ul>
    <li v-for="(text, index) in todos" :key="index">{{ text }}</li>
  </ul>
</template>
