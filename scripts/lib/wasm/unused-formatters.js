// Takes out formatting that only the standard library's panics use. Their messages are never shown (src/bindings/panic.rs),
// and to quote a `char` in one takes Unicode's tables. Stable Rust has no option for this.
import { join, list, SECTION, sized, writeSections } from './binary.js'
import { OPCODE } from './instructions.js'
import { readModule } from './module.js'
import { readReferences } from './relocations.js'

const FORMATTERS = /^<(char|core\S*::Range<usize>) as core\S*::fmt::Debug>::fmt/
const RETURN_OK = join(list([]), OPCODE.i32Const, 0, OPCODE.end)

/** `bound` is what wasm-bindgen made of `linked`. The formatters write nothing, and the data that only they read is zero. */
export function withoutUnusedFormatters(files) {
  const [linked, bound] = [readModule(files.linked), readModule(files.bound)]
  const { functions, slots, data } = readReferences(linked)
  // Slots are the same in both files, and only `bound` has names that can be read.
  const functionIn = ({ slot }) => bound.functions[bound.slots.get(slot)]
  const theirSlots = slots.filter((node) => FORMATTERS.test(functionIn(node)?.name))
  const formatters = theirSlots.flatMap(({ uses }) => uses)

  const theirs = reachedFrom(formatters, [])
  const stillUsed = reachedFrom(
    [...functions, ...slots, ...data].filter((node) => !theirs.has(node)),
    formatters,
  )
  const addressesOf = (nodes) =>
    nodes.flatMap(({ address, size }) => Array.from({ length: size }, (_, n) => address + n))
  // The linker overlaps a string with another that ends in it.
  const unused = new Set(addressesOf(data))
  for (const address of addressesOf(data.filter((node) => stillUsed.has(node)))) unused.delete(address)

  const emptied = theirSlots.map(functionIn)
  const rewrite = ({ id, content }) => {
    if (id === SECTION.code)
      return list(
        bound.functions.filter(({ body }) => body).map((each) => sized(emptied.includes(each) ? RETURN_OK : each.body)),
      )
    if (id !== SECTION.data) return content
    const zeroed = Buffer.from(content)
    for (const { address, bytes, offset } of bound.segments) {
      for (const n of bytes.keys()) if (unused.has(address + n)) zeroed[offset + n] = 0
    }
    return zeroed
  }
  return writeSections(bound.sections.map((section) => ({ ...section, content: rewrite(section) })))
}

/** All that the roots lead to, but not through the `ends`. */
function reachedFrom(roots, ends) {
  const reached = new Set(roots)
  for (const node of reached) if (!ends.includes(node)) for (const used of node.uses) reached.add(used)
  return reached
}
