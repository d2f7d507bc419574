<script setup>
import { provideAgent } from 'belay-agents/vue'
import { connectAgent } from 'belay-agents/worker'
import AgentChat from './AgentChat.vue'
import TodoList from './TodoList.vue'

provideAgent(connectAgent(() => new Worker(new URL('./agent.worker.js', import.meta.url), { type: 'module' })))
</script>

<template>
  <TodoList />
  <AgentChat />
</template>
