/** A version 4 UUID. `crypto.randomUUID` is missing from pages served over plain HTTP. */
export function randomUuid(): string {
  const random = crypto.getRandomValues(new Uint8Array(36))
  return 'xxxxxxxx-xxxx-4xxx-yxxx-xxxxxxxxxxxx'.replace(/[xy]/g, (slot, index: number) => {
    const digit = (random[index] ?? 0) & 15
    return (slot === 'x' ? digit : 8 | (digit & 3)).toString(16)
  })
}
