import {
  ActionBarPrimitive as ActionBar,
  BranchPickerPrimitive as BranchPicker,
  ComposerPrimitive as Composer,
  MessagePrimitive,
} from '@assistant-ui/react'

const PARTS = { tools: { Fallback: ToolCall } }

export function Message({ message: { role, status, composer } }) {
  if (composer.isEditing) return <Editor />
  return (
    <MessagePrimitive.Root asChild>
      <article className={`${role} ${status?.type ?? ''}`}>
        <MessagePrimitive.Parts components={PARTS} />
        <ActionBar.Root hideWhenRunning>
          {role === 'user' ? <ActionBar.Edit>Edit</ActionBar.Edit> : <ActionBar.Reload>Regenerate</ActionBar.Reload>}
          <BranchPicker.Root hideWhenSingleBranch style={{ display: 'inline' }}>
            <BranchPicker.Previous aria-label="Previous version">‹</BranchPicker.Previous>
            <BranchPicker.Number /> / <BranchPicker.Count />
            <BranchPicker.Next aria-label="Next version">›</BranchPicker.Next>
          </BranchPicker.Root>
        </ActionBar.Root>
      </article>
    </MessagePrimitive.Root>
  )
}

function Editor() {
  return (
    <Composer.Root>
      <Composer.Input aria-label="New text" autoFocus />
      <Composer.Cancel>Cancel</Composer.Cancel>
      <Composer.Send>Save</Composer.Send>
    </Composer.Root>
  )
}

function ToolCall({ args, artifact, approval, respondToApproval }) {
  return (
    <p className="tool">
      <span>
        Add “{args.text}”: {artifact.status}
      </span>
      {approval && (
        <>
          <button type="button" onClick={() => respondToApproval({ approved: true })}>
            Approve
          </button>
          <button type="button" onClick={() => respondToApproval({ approved: false })}>
            Deny
          </button>
        </>
      )}
    </p>
  )
}
