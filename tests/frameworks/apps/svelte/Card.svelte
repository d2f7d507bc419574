<script>
const { text, call } = $props()
</script>

<div>
  <p>{text}</p>
  {#if call.approval}
    <input />
    <button type="button" onclick={call.approve}>Approve</button>
    <button type="button" onclick={call.deny}>Deny</button>
  {/if}
</div>
