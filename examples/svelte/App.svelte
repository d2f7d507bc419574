<script>
import { provideAgent } from 'belay-agents/svelte'
import { agent } from './agent.js'
import Chat from './Chat.svelte'
import Todos from './Todos.svelte'

provideAgent(agent)
</script>

<Todos />
<Chat />
