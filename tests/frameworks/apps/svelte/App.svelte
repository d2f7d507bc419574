<script>
import { provideAgent, useThreads } from 'belay-agents/svelte'
import { untrack } from 'svelte'
import { noThreads } from '../shared.js'
import Chat from './Chat.svelte'
import Counter from './Counter.svelte'

const { initial } = $props()
// Deeply reactive, agent and threads included.
const given = $state(untrack(() => initial))
export const update = (changes) => void Object.assign(given, changes)

const list = useThreads(given.threads ?? noThreads, () => given.threadId)
const agent = $derived(given.agent ?? list.agent)
provideAgent(() => agent)
</script>

{#each given.counters ?? [] as name (name)}<Counter {name} />{/each}
{#if agent}<Chat />{/if}
{#each list.threads as { id, title } (id)}<li>{title}</li>{/each}
{#if list.openError}<em>{list.openError.message}</em>{/if}
