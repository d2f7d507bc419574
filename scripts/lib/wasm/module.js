// Reads a wasm file of the kind that rustc, wasm-bindgen and wasm-opt write. Anything else is refused, not guessed at.
import { Reader, readSections, SECTION } from './binary.js'
import { OPCODE } from './instructions.js'

export const KIND = { function: 0, table: 1, memory: 2, global: 3 }
export const FUNCREF = 0x70

const FUNCTION_NAMES = 1

/**
 * `functions` is by index: first those with an `import`, then those with a `body`. `slots` is the table of function
 * pointers, by slot. An `offset` is from the start of its section, as in a relocation.
 */
export function readModule(wasm) {
  const sections = readSections(wasm)
  const unknown = sections.find(({ id }) => !Object.values(SECTION).includes(id))
  if (unknown) unsupported(`section ${unknown.id}`)
  const read = (id, readItem) => {
    const section = sections.find((each) => each.id === id)
    return section ? new Reader(section.content).list(readItem) : []
  }

  const typeOf = read(SECTION.function, (reader) => reader.unsigned())
  const defined = read(SECTION.code, readPlaced).map(({ bytes, offset }, n) => ({
    type: typeOf[n],
    body: bytes,
    offset,
  }))
  const functions = [...read(SECTION.import, readImport), ...defined]
  for (const [index, name] of readFunctionNames(sections)) functions[index].name = name
  const tables = read(SECTION.table, (reader) => ({ element: reader.byte(), ...readLimits(reader) }))
  return {
    sections,
    types: read(SECTION.type, readType),
    functions,
    tables,
    memories: read(SECTION.memory, readLimits),
    globals: read(SECTION.global, readGlobal),
    exports: read(SECTION.export, (reader) => ({ name: reader.name(), kind: reader.byte(), index: reader.unsigned() })),
    slots: new Map(read(SECTION.element, readElements).flat()),
    segments: read(SECTION.data, readSegment),
  }
}

function readType(reader) {
  if (reader.byte() !== 0x60) unsupported('a type that is no function')
  return { parameters: reader.sized(), results: reader.sized() }
}

function readImport(reader) {
  const from = { module: reader.name(), name: reader.name() }
  if (reader.byte() !== KIND.function) unsupported(`the import ${from.name}, which is no function`)
  return { import: from, type: reader.unsigned() }
}

function readLimits(reader) {
  const hasMax = reader.byte()
  if (hasMax > 1) unsupported('a shared or 64-bit memory')
  return { min: reader.unsigned(), max: hasMax ? reader.unsigned() : undefined }
}

function readGlobal(reader) {
  return { type: reader.take(2), initial: reader.span(readConstant) }
}

/** Every constant here is an address or a slot, so none is negative. */
function readConstant(reader) {
  const [opcode, value, end] = [reader.byte(), reader.unsigned(), reader.byte()]
  if (opcode !== OPCODE.i32Const || end !== OPCODE.end) unsupported('a constant that is no i32')
  return value
}

function readElements(reader) {
  const form = reader.byte()
  if (form !== 0 && form !== 2) unsupported(`an element segment of form ${form}`)
  const namesItsTable = form === 2
  if (namesItsTable) reader.unsigned()
  const first = readConstant(reader)
  if (namesItsTable) reader.byte()
  return reader.list(() => reader.unsigned()).map((index, n) => [first + n, index])
}

function readSegment(reader) {
  if (reader.byte() !== 0) unsupported('a passive data segment')
  return { address: readConstant(reader), ...readPlaced(reader) }
}

function readPlaced(reader) {
  const bytes = reader.sized()
  return { bytes, offset: reader.at - bytes.length }
}

function readFunctionNames(sections) {
  const reader = new Reader(sections.find(({ name }) => name === 'name')?.content ?? [])
  while (!reader.isDone) {
    const [id, names] = [reader.byte(), new Reader(reader.sized())]
    if (id === FUNCTION_NAMES) return names.list(() => [names.unsigned(), names.name()])
  }
  return []
}

function unsupported(what) {
  throw new Error(`The wasm has ${what}, which scripts/lib/wasm/ cannot handle.`)
}
