// Takes out what the linker has to keep and no app can use. Stable Rust has no option for any of it.
//
// - The messages of the standard library's panics, which are never shown (src/bindings/panic.rs). To quote a `char` in one
//   takes Unicode's tables.
// - The place of each `async fn`, for the panic that follows if it is polled after its end. That becomes a plain trap.
// - The function pointers and data of exports that are only for wasm-bindgen's own use.
import { join, list, SECTION, sized, unsigned, writeSections } from './binary.js'
import { callsIn, OPCODE } from './instructions.js'
import { KIND, readModule } from './module.js'
import { readReferences } from './relocations.js'
import { elementSegments } from './write.js'

// These patterns fit a name whether it is mangled or not. Link-time optimisation may have taken a parameter away, so a
// function is only changed if it has as many as are given here. The last is then the place in the source.
const WORDY_PANICS = [
  [/core.+slice_index_fail/, 4],
  [/core.+slice_error_fail/, 5],
  [/core.+panic_bounds_check/, 3],
  [/core.+option.+expect_failed/, 3],
  [/core.+result.+unwrap_failed/, 5],
]
const PLAIN_PANIC = [/core.+option.+unwrap_failed/, 1]
const POLLED_AFTER_END = [/core.+panic_const_async_fn_resumed/, 1]

const FOR_BINDGEN = /^__wbindgen_describe|_jspi_/

/** `bound` is what wasm-bindgen made of `linked`. Data is set to zero and slots are emptied, and wasm-opt does the rest. */
export function trim(files) {
  const [linked, bound] = [readModule(files.linked), readModule(files.bound)]
  const { slots, addresses } = unusedIn(linked)
  const bodies = newBodies(bound)
  const rewrite = ({ id, content }) => {
    if (id === SECTION.code)
      return list(bound.functions.flatMap(({ body }, n) => bodies.get(n) ?? body ?? []).map(sized))
    // Slots and addresses are the same in both files.
    const kept = [...bound.slots.keys()].filter((slot) => !slots.has(slot))
    if (id === SECTION.element) return list(elementSegments(bound, kept, (index) => index))
    return id === SECTION.data ? zeroed(content, bound.segments, addresses) : content
  }
  return writeSections(bound.sections.map((section) => ({ ...section, content: rewrite(section) })))
}

function indicesOf({ functions, types }, [pattern, parameters]) {
  const fits = ({ name, type }) => pattern.test(name) && types[type].parameters.length === parameters
  return [...functions.keys()].filter((index) => fits(functions[index]))
}

/** By index. Each is as short as a panic can be, and calls only what `PLAIN_PANIC` does. */
function newBodies(module) {
  const bodyOf = (...code) => join(list([]), ...code, OPCODE.unreachable, OPCODE.end)
  const [plain] = indicesOf(module, PLAIN_PANIC)
  if (plain === undefined) throw new Error('scripts/lib/wasm/trim.js does not know the panics of this version of Rust.')
  const panicAt = (parameter) => bodyOf(OPCODE.localGet, parameter, OPCODE.call, unsigned(plain))
  return new Map([
    ...WORDY_PANICS.flatMap((panic) => indicesOf(module, panic).map((index) => [index, panicAt(panic[1] - 1)])),
    ...indicesOf(module, POLLED_AFTER_END).map((index) => [index, bodyOf()]),
  ])
}

/** The slots and addresses that nothing will use once the new bodies are in place. */
function unusedIn(linked) {
  const bodies = newBodies(linked)
  const { functions, slots, data } = readReferences(linked, { ignoringArgumentOf: indicesOf(linked, POLLED_AFTER_END) })
  for (const [index, body] of bodies) functions[index].uses = callsIn(body).map(({ callee }) => functions[callee])

  const exports = linked.exports.filter(({ kind, name }) => kind === KIND.function && !FOR_BINDGEN.test(name))
  const variables = data.filter(({ isConstant }) => !isConstant)
  const used = new Set([...exports.map(({ index }) => functions[index]), ...variables])
  for (const node of used) for (const next of node.uses) used.add(next)

  const addressesOf = ({ address, size }) => Array.from({ length: size }, (_, n) => address + n)
  const addresses = new Set(data.flatMap(addressesOf))
  // The linker overlaps a string with another that ends in it.
  for (const address of data.filter((node) => used.has(node)).flatMap(addressesOf)) addresses.delete(address)
  return { addresses, slots: new Set(slots.filter((node) => !used.has(node)).map(({ slot }) => slot)) }
}

function zeroed(section, segments, addresses) {
  const copy = Buffer.from(section)
  for (const { address, bytes, offset } of segments) {
    for (const n of bytes.keys()) if (addresses.has(address + n)) copy[offset + n] = 0
  }
  return copy
}
