<script>
import { useAgentContext, useTool } from 'belay-agents/svelte'
import { addOptions, cardText, control } from '../shared.js'
import Card from './Card.svelte'

const { name } = $props()
let count = $state(0)
// Passed on by an effect, so the model is right only if Svelte's flush is waited for.
let echo = $state(0)
$effect(() => {
  echo = count
})
useAgentContext(
  () => `Counter ${name}`,
  () => echo,
)
useTool(() => ({
  ...addOptions(name, count),
  callback: async ({ by }) => {
    await control.held
    count += by
    return `${name} was ${count - by}`
  },
  render: card,
}))
</script>

{#snippet card(call)}<Card text={cardText(name, count, call)} {call} />{/snippet}

<output>{count}</output>
