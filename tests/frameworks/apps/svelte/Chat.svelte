<script>
import { useAgent, useToolCalls } from 'belay-agents/svelte'
import { onMount } from 'svelte'
import { partsOf } from '../shared.js'
import Card from './Card.svelte'

const chat = useAgent()
const toolCall = useToolCalls()
onMount(chat.resume)
</script>

{#snippet fallback(call)}<Card text="{call.name}: {call.status}" {call} />{/snippet}

<section class={chat.status.type}>
  {#each partsOf(chat.messages, chat.reply) as { key, part } (key)}
    {#if part.type === 'tool'}
      {@const call = toolCall(part)}
      {@render (call.render ?? fallback)(call)}
    {:else}
      <p>{part.text}</p>
    {/if}
  {/each}
  <button type="button" onclick={() => chat.send('Go')}>Send</button>
</section>
