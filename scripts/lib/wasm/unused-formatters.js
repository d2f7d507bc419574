// Takes out formatting that only the standard library's panics use. Their messages are never shown (src/bindings/panic.rs),
// and to quote a `char` in one takes Unicode's tables. Stable Rust has no option for this.
import { join, list, SECTION, sized, writeSections } from './binary.js'
import { OPCODE } from './instructions.js'
import { readModule } from './module.js'
import { readReferences } from './relocations.js'

/** In the package, `{:?}` writes nothing for these. */
const FORMATTERS = /^<(char|core\S*::Range<usize>) as core\S*::fmt::Debug>::fmt/
const RETURN_OK = join(list([]), OPCODE.i32Const, 0, OPCODE.end)

/** `bound` is what wasm-bindgen made of `linked`. Data is set to zero, and wasm-opt then leaves it out. */
export function withoutUnusedFormatters(files) {
  const references = readReferences(readModule(files.linked))
  const bound = readModule(files.bound)
  // Slots are the same in both files, and only `bound` has names that can be read.
  const functionIn = ({ slot }) => bound.functions[bound.slots.get(slot)]
  const theirSlots = references.slots.filter((node) => FORMATTERS.test(functionIn(node)?.name))
  const formatters = theirSlots.flatMap(({ uses }) => uses)

  const emptied = theirSlots.map(functionIn)
  const bodies = bound.functions.flatMap((each) => (emptied.includes(each) ? RETURN_OK : (each.body ?? [])))
  const rewrite = ({ id, content }) => {
    if (id === SECTION.code) return list(bodies.map(sized))
    return id === SECTION.data ? zeroed(content, bound.segments, addressesOnlyFor(formatters, references)) : content
  }
  return writeSections(bound.sections.map((section) => ({ ...section, content: rewrite(section) })))
}

function addressesOnlyFor(formatters, { functions, slots, data }) {
  const theirs = reachedFrom(formatters, [])
  const others = [...functions, ...slots, ...data].filter((node) => !theirs.has(node))
  const stillUsed = reachedFrom(others, formatters)

  const addressesOf = ({ address, size }) => Array.from({ length: size }, (_, n) => address + n)
  const unused = new Set(data.flatMap(addressesOf))
  // The linker overlaps a string with another that ends in it.
  for (const address of data.filter((node) => stillUsed.has(node)).flatMap(addressesOf)) unused.delete(address)
  return unused
}

/** All that the roots lead to, but not through the `ends`. */
function reachedFrom(roots, ends) {
  const reached = new Set(roots)
  for (const node of reached) if (!ends.includes(node)) for (const used of node.uses) reached.add(used)
  return reached
}

function zeroed(section, segments, addresses) {
  const copy = Buffer.from(section)
  for (const { address, bytes, offset } of segments) {
    for (const n of bytes.keys()) if (addresses.has(address + n)) copy[offset + n] = 0
  }
  return copy
}
