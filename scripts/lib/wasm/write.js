// Writes each piece as a wasm module. Every address and slot stays where the linker put it, and only calls are renumbered.
//
// The core has the memory, the tables, the globals and the imports from JavaScript. Another piece imports what it needs from
// the module '', which is the exports of all pieces before it, and fills in its own data and slots as it is instantiated.
import { join, list, name, SECTION, signed, sized, unsigned, writeSections } from './binary.js'
import { callsIn, OPCODE, renumberCalls } from './instructions.js'
import { FUNCREF, KIND } from './module.js'
import { orderByLikeness } from './order.js'

/** A data segment's header takes about this many bytes, so a shorter gap is cheaper to fill than to skip. */
const LONGEST_FILLED_GAP = 8

export function writePieces(original, planned) {
  const { whole, pieces } = forwardExports(original, planned)
  const [core, ...others] = pieces
  const lacking = new Map(others.map((piece) => [piece, functionsWantedBy(whole, piece)]))
  // In one order for all, the most called first. Pieces then have much the same number for a function, which compresses.
  const called = others.flatMap((piece) => calleesOf(whole, piece))
  const shared = mostCalledFirst([...new Set([...lacking.values()].flat())], called)
  const wanted = new Map(others.map((piece) => [piece, shared.filter((index) => lacking.get(piece).includes(index))]))
  const linkName = (index) => shared.indexOf(index).toString(36)
  const state = sharedState(whole)

  const exportsOf = (piece) => {
    const lent = others
      .filter(({ needs }) => needs.some(({ name }) => name === piece.name))
      .flatMap((each) => wanted.get(each))
    const own = shared.filter((index) => lent.includes(index) && piece.functions.includes(index))
    return own.map((index) => ({ name: linkName(index), kind: KIND.function, index }))
  }
  const importOf = ({ module = '', name: field }, kind, type) => join(name(module), name(field), kind, type)
  const importFunction = (index, from) => importOf(from, KIND.function, unsigned(whole.functions[index].type))

  const fromJavaScript = core.functions.filter((index) => whole.functions[index].import)
  const writtenCore = writeModule(whole, core, {
    imported: fromJavaScript,
    imports: fromJavaScript.map((index) => importFunction(index, whole.functions[index].import)),
    state,
    exports: [...core.exports, ...state, ...exportsOf(core)],
  })
  const writeOther = (piece) =>
    writeModule(whole, piece, {
      imported: wanted.get(piece),
      imports: [
        ...state.map((each) => importOf(each, each.kind, each.type)),
        ...wanted.get(piece).map((index) => importFunction(index, { name: linkName(index) })),
      ],
      state: [],
      exports: exportsOf(piece),
    })
  return [writtenCore, ...others.map(writeOther)]
}

/** wasm-bindgen's glue knows one instance. So the core exports everything, and reaches a part's exports through new slots. */
function forwardExports(original, [core, ...others]) {
  const table = pointerTable(original)
  const [functions, slots] = [[...original.functions], new Map(original.slots)]
  const forwarders = []
  const forward = ({ name, kind, index }) => {
    const [slot, { type }] = [original.tables[table].min + forwarders.length, functions[index]]
    const parameters = Array.from(original.types[type].parameters, (_, n) => [OPCODE.localGet, ...unsigned(n)])
    const call = join(OPCODE.i32Const, signed(slot), OPCODE.callIndirect, unsigned(type), table)
    forwarders.push({ name, kind, index: functions.length })
    functions.push({ type, body: join(list([]), ...parameters, call, OPCODE.end) })
    slots.set(slot, index)
    return slot
  }
  const withSlots = others.map((piece) => ({ ...piece, slots: [...piece.slots, ...piece.exports.map(forward)] }))
  const size = original.tables[table].min + forwarders.length
  const tables = original.tables.with(table, { element: FUNCREF, min: size, max: size })
  const withForwarders = {
    ...core,
    functions: [...core.functions, ...forwarders.map(({ index }) => index)],
    exports: [...core.exports, ...forwarders],
  }
  return { whole: { ...original, functions, slots, tables }, pieces: [withForwarders, ...withSlots] }
}

function pointerTable({ tables }) {
  return tables.findIndex(({ element }) => element === FUNCREF)
}

/** The functions that a piece calls or points to, and does not hold. */
function functionsWantedBy(whole, piece) {
  const wanted = new Set([...calleesOf(whole, piece), ...piece.slots.map((slot) => whole.slots.get(slot))])
  for (const index of piece.functions) wanted.delete(index)
  return [...wanted]
}

/** One for each call. */
function calleesOf(whole, piece) {
  return piece.functions.flatMap((index) => callsIn(whole.functions[index].body).map(({ callee }) => callee))
}

function mostCalledFirst(indices, callees) {
  const counts = new Map(indices.map((index) => [index, callees.filter((callee) => callee === index).length]))
  return indices.toSorted((first, second) => counts.get(second) - counts.get(first) || first - second)
}

/** Every piece has these, under the same indices. */
function sharedState({ tables, memories, globals }) {
  const limits = ({ min, max }) => (max === undefined ? join(0, unsigned(min)) : join(1, unsigned(min), unsigned(max)))
  return [
    ...tables.map((table, index) => ({ kind: KIND.table, index, type: join(table.element, limits(table)) })),
    ...memories.map((memory, index) => ({ kind: KIND.memory, index, type: limits(memory) })),
    ...globals.map((global, index) => ({ kind: KIND.global, index, ...global })),
  ].map((each, n) => ({ ...each, name: `_${n}` }))
}

function writeModule(whole, piece, { imported, imports, state, exports }) {
  const bodyOf = (index) => whole.functions[index].body
  const defined = orderByLikeness(piece.functions.filter(bodyOf), bodyOf)
  const newIndices = new Map([...imported, ...defined].map((index, n) => [index, n]))
  const newIndexOf = (index) => {
    if (!newIndices.has(index)) throw new Error(`The piece ${piece.name} cannot reach function ${index}.`)
    return newIndices.get(index)
  }
  const define = (kind) =>
    state.filter((each) => each.kind === kind).map(({ type, initial = [] }) => join(type, initial))
  const sections = {
    type: whole.types.map(({ parameters, results }) => join(0x60, sized(parameters), sized(results))),
    import: imports,
    function: defined.map((index) => unsigned(whole.functions[index].type)),
    table: define(KIND.table),
    memory: define(KIND.memory),
    global: define(KIND.global),
    export: exports.map(({ name: field, kind, index }) =>
      join(name(field), kind, unsigned(kind === KIND.function ? newIndexOf(index) : index)),
    ),
    element: elementSegments(whole, piece.slots, newIndexOf),
    code: defined.map((index) => sized(renumberCalls(bodyOf(index), newIndexOf))),
    data: dataSegments(whole, piece),
  }
  return writeSections(
    Object.entries(sections).map(([section, items]) => ({ id: SECTION[section], content: list(items) })),
  )
}

export function elementSegments(whole, slots, newIndexOf) {
  return runsOf(slots, 0).map((run) => {
    const pointers = run.map((slot) => unsigned(newIndexOf(whole.slots.get(slot))))
    return join(2, pointerTable(whole), constant(run[0]), KIND.function, list(pointers))
  })
}

function dataSegments({ segments }, { addresses }) {
  // A gap is filled with the bytes that belong there: they are constants too, and another piece may have written them.
  return segments.flatMap(({ address, bytes }) => {
    // Fresh memory is zero already.
    const within = addresses.filter((at) => bytes[at - address] > 0)
    return runsOf(within, LONGEST_FILLED_GAP).map((run) =>
      join(0, constant(run[0]), sized(bytes.subarray(run[0] - address, run.at(-1) - address + 1))),
    )
  })
}

function constant(value) {
  return join(OPCODE.i32Const, signed(value), OPCODE.end)
}

/** Divides ascending numbers wherever more than `longestGap` are missing. */
function runsOf(numbers, longestGap) {
  const runs = []
  for (const [n, number] of numbers.entries()) {
    if (n === 0 || number - numbers[n - 1] - 1 > longestGap) runs.push([])
    runs.at(-1).push(number)
  }
  return runs
}
