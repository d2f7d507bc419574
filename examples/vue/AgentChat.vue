<script setup>
import { ToolCall, useAgent } from 'belay-agents/vue'
import { onMounted, ref } from 'vue'

const { messages, reply, status, busy, queued, queue, stop, retry, resume } = useAgent()
const draft = ref('')

// Carries on a run that a reload has cut off.
onMounted(() => resume())

function submit() {
  // With no run going on, this sends at once.
  queue(draft.value)
  draft.value = ''
}
</script>

<template>
  <article v-for="message in reply ? [...messages, reply] : messages" :key="message.id" :class="[message.role, message.status]">
    <template v-for="(part, index) in message.parts" :key="index">
      <p v-if="part.type === 'text'">{{ part.text }}</p>
      <ToolCall v-else-if="part.type === 'tool'" v-slot="call" :part="part">
        <p class="tool">
          <span>Add “{{ call.input.text }}”: {{ call.status }}</span>
          <button v-if="call.approval" type="button" @click="call.approve()">Approve</button>
          <button v-if="call.approval" type="button" @click="call.deny()">Deny</button>
        </p>
      </ToolCall>
    </template>
  </article>
  <p role="status">{{ status.type }} {{ status.error?.message }}</p>
  <p v-if="queued.length > 0">Messages waiting: {{ queued.length }}</p>
  <form @submit.prevent="submit">
    <input v-model="draft" aria-label="Message" placeholder="Buy a new rope">
    <button v-if="busy" type="button" @click="stop()">Stop</button>
    <button v-if="status.type === 'failed'" type="button" @click="retry()">Retry</button>
    <button type="submit">Send</button>
  </form>
</template>
