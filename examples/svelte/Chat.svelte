<script>
import { useAgent, useToolCalls } from 'belay-agents/svelte'
import { onMount } from 'svelte'

const chat = useAgent()
const toolCall = useToolCalls()
let draft = $state('')

// Carries on a run that a reload has cut off.
onMount(chat.resume)

function submit(event) {
  event.preventDefault()
  // With no run going on, this sends at once.
  chat.queue(draft)
  draft = ''
}
</script>

{#each chat.reply ? [...chat.messages, chat.reply] : chat.messages as { id, role, status, parts } (id)}
  <article class={[role, status]}>
    {#each parts as part}
      {#if part.type === 'text'}
        <p>{part.text}</p>
      {:else if part.type === 'tool'}
        {@const call = toolCall(part)}
        <p class="tool">
          <span>Add “{call.input.text}”: {call.status}</span>
          {#if call.approval}
            <button type="button" onclick={() => call.approve()}>Approve</button>
            <button type="button" onclick={() => call.deny()}>Deny</button>
          {/if}
        </p>
      {/if}
    {/each}
  </article>
{/each}
<p role="status">{chat.status.type} {chat.status.error?.message}</p>
{#if chat.queued.length > 0}
  <p>Messages waiting: {chat.queued.length}</p>
{/if}
<form onsubmit={submit}>
  <input bind:value={draft} aria-label="Message" placeholder="Buy a new rope">
  {#if chat.busy}
    <button type="button" onclick={chat.stop}>Stop</button>
  {:else if chat.status.type === 'failed'}
    <button type="button" onclick={chat.retry}>Retry</button>
  {/if}
  <button type="submit">Send</button>
</form>
