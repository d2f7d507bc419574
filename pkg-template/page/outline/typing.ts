// Notes what a reading would come too late for: a password before it is revealed, and a value before its field goes.

const MOST_FIELDS = 100

/** Fields that have been of type `password`. */
export const passwords = new WeakSet<Node>()
/** The last value of each field that was typed in lately, or held a secret. */
export const lastValues = new Map<Element, string>()

const watched = new WeakSet<Node>()
let observer: MutationObserver | undefined

export function watch(tree: Node): void {
  if (watched.has(tree)) return
  watched.add(tree)
  observer ??= new MutationObserver(noteTypes)
  observer.observe(tree, { subtree: true, attributeFilter: ['type'], attributeOldValue: true })
  tree.addEventListener('input', noteInput, true)
}

/** Takes in what has changed within this very task. */
export function catchUp(): void {
  noteTypes(observer?.takeRecords() ?? [])
}

export function remember(field: Element, value: string): void {
  if (!value) return
  lastValues.delete(field)
  lastValues.set(field, value)
  if (lastValues.size > MOST_FIELDS) lastValues.delete(lastValues.keys().next().value as Element)
}

function noteTypes(records: MutationRecord[]): void {
  for (const { target, oldValue } of records) if (oldValue?.toLowerCase() === 'password') passwords.add(target)
}

function noteInput(event: Event): void {
  const field = event.composedPath()[0] as HTMLInputElement
  if (field.localName !== 'input') return
  if (field.type === 'password') passwords.add(field)
  remember(field, field.value)
}
