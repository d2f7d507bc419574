// What refers to what, in a file that was linked with `--emit-relocs`. Once linked, a pointer looks like any other number,
// and only these records tell them apart. The format: https://github.com/WebAssembly/tool-conventions/blob/main/Linking.md
import { Reader } from './binary.js'
import { callsIn } from './instructions.js'

const [SEGMENT_INFO, SYMBOL_TABLE] = [5, 8]
const SYMBOL = { function: 0, data: 1, section: 3 }
const [IS_UNDEFINED, HAS_EXPLICIT_NAME, IS_ABSOLUTE] = [0x10, 0x40, 0x200]

/** A number in the code that the linker fills in is padded to this length. */
const RELOCATED_BYTES = 5

const RELOCATION = {
  /** To a function that is called, a type, a global or a table. */
  index: [0, 6, 7, 20],
  pointer: [1, 2],
  address: [3, 4, 5],
}

/**
 * A graph whose nodes each have `uses`. There is one for each function, by index, for each function that has a `slot`,
 * and for each piece of data, which has an `address`, a `size` and `isConstant`.
 *
 * `ignoringArgumentOf` has the indices of functions that make no use of their last argument.
 */
export function readReferences(module, { ignoringArgumentOf = [] } = {}) {
  const functions = module.functions.map(({ body, offset }) => ({ offset, size: body?.length, uses: [] }))
  const ignored = new Set()
  for (const [index, { body, offset }] of module.functions.entries()) {
    for (const { callee, start } of body ? callsIn(body) : []) {
      functions[index].uses.push(functions[callee])
      if (ignoringArgumentOf.includes(callee)) ignored.add(offset + start - 1 - RELOCATED_BYTES)
    }
  }
  const slots = [...module.slots].map(([slot, index]) => ({ slot, uses: [functions[index]] }))
  const symbols = readSymbols(module)
  const data = symbols.filter((symbol) => symbol.address !== undefined)

  const targetsOf = ({ type, symbol }) => {
    if (RELOCATION.address.includes(type)) return [symbols[symbol]]
    return slots.filter(({ uses }) => uses[0] === functions[symbols[symbol].function])
  }
  for (const [section, nodes] of Object.entries({ 'reloc.CODE': functions, 'reloc.DATA': data })) {
    for (const relocation of readRelocations(module, section)) {
      if (nodes === functions && ignored.has(relocation.offset)) continue
      const users = nodes.filter(({ offset, size }) => offset <= relocation.offset && relocation.offset < offset + size)
      if (users.length === 0) throw new Error(`Nothing owns offset ${relocation.offset} of ${section}.`)
      for (const user of users) user.uses.push(...targetsOf(relocation))
    }
  }
  return { functions, slots, data }
}

function customSection(module, name) {
  const section = module.sections.find((each) => each.name === name)
  return section && new Reader(section.content)
}

function readSymbols(module) {
  const linking = customSection(module, 'linking')
  if (!linking) throw new Error('The wasm was not linked with --emit-relocs.')
  linking.unsigned() // The version.
  const subsections = new Map()
  while (!linking.isDone) subsections.set(linking.byte(), new Reader(linking.sized()))
  const segmentNames = subsections.get(SEGMENT_INFO)?.list((info) => [info.name(), info.unsigned(), info.unsigned()][0])

  return subsections.get(SYMBOL_TABLE).list((reader) => {
    const [kind, flags] = [reader.byte(), reader.unsigned()]
    if (kind !== SYMBOL.data) {
      const index = reader.unsigned()
      if (kind !== SYMBOL.section && (!(flags & IS_UNDEFINED) || flags & HAS_EXPLICIT_NAME)) reader.name()
      return kind === SYMBOL.function ? { function: index } : {}
    }
    reader.name()
    if (flags & IS_UNDEFINED) return { uses: [] }
    const [index, start, size] = [reader.unsigned(), reader.unsigned(), reader.unsigned()]
    const segment = module.segments[index]
    // The linker's own symbols, such as the heap's base, and memory that starts as zeros.
    if (flags & IS_ABSOLUTE || !segment || size === 0) return { uses: [] }
    const isConstant = segmentNames[index] === '.rodata'
    return { address: segment.address + start, offset: segment.offset + start, size, isConstant, uses: [] }
  })
}

/** Those that make a function pointer or an address. */
function readRelocations(module, name) {
  const reader = customSection(module, name)
  if (!reader) return []
  reader.unsigned() // The section that they apply to.
  const relocations = reader.list(() => {
    const [type, offset, symbol] = [reader.byte(), reader.unsigned(), reader.unsigned()]
    if (!Object.values(RELOCATION).flat().includes(type)) throw new Error(`Relocations of type ${type} are unknown.`)
    if (RELOCATION.address.includes(type)) reader.unsigned() // How far into the symbol it points.
    return { type, offset, symbol }
  })
  return relocations.filter(({ type }) => !RELOCATION.index.includes(type))
}
