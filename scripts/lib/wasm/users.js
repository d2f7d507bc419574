// Works out which parts use each function, table slot and byte of data. A set of users is a bit for each part.
//
// wasm-bindgen and wasm-opt rewrite the code and drop the relocations, but they move no data and no slot. So those two are
// traced in the linker's output, and the functions in the final file, from its exports and its slots.
import { callsIn } from './instructions.js'
import { KIND } from './module.js'
import { readReferences } from './relocations.js'

/** Every part needs the core, so what the core uses, all use. */
export const EVERYONE = -1

/** `usersOfExport` takes an export's name in either file. What nothing is seen to use stays in the core. */
export function findUsers({ linked, whole }, usersOfExport) {
  const exportsOf = (module, nodes) =>
    module.exports
      .filter(({ kind }) => kind === KIND.function)
      .map((each) => [nodes[each.index], usersOfExport(each.name)])

  const references = readReferences(linked)
  // Linking a part must never reset a variable.
  const variables = references.data.filter(({ isConstant }) => !isConstant).map((node) => [node, EVERYONE])
  const usersOf = spread([...exportsOf(linked, references.functions), ...variables], ({ uses }) => uses)

  const bytes = new Map()
  for (const node of references.data) {
    // The linker overlaps a string with another that ends in it.
    for (let at = node.address; at < node.address + node.size; at++) bytes.set(at, bytes.get(at) | usersOf(node))
  }
  const traced = new Map(references.slots.map((node) => [node.slot, usersOf(node)]))
  const usersOfSlot = (slot) => traced.get(slot) ?? EVERYONE

  const pointedTo = [...whole.slots].map(([slot, index]) => [whole.functions[index], usersOfSlot(slot)])
  const callees = new Map(
    whole.functions.map((each) => [
      each,
      each.body ? callsIn(each.body).map(({ callee }) => whole.functions[callee]) : [],
    ]),
  )
  const usersOfFunction = spread([...exportsOf(whole, whole.functions), ...pointedTo], (each) => callees.get(each))
  return {
    ofByte: (address) => bytes.get(address) ?? EVERYONE,
    ofSlot: usersOfSlot,
    ofFunction: (index) => (whole.functions[index].import ? EVERYONE : usersOfFunction(whole.functions[index])),
  }
}

/** Passes the users of each root on to all that it reaches. */
function spread(roots, usesOf) {
  const users = new Map()
  const pending = [...roots]
  while (pending.length > 0) {
    const [node, added] = pending.pop()
    const known = users.get(node) ?? 0
    if ((known | added) === known) continue
    users.set(node, known | added)
    for (const used of usesOf(node)) pending.push([used, added])
  }
  return (node) => users.get(node) ?? EVERYONE
}
