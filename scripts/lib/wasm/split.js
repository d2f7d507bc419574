// Divides a wasm file into pieces: a core, a piece for each part, and one for each large thing that some parts share.
//
// Whatever a function uses has at least that function's users. So a piece never refers to one that may be absent.
import { readModule } from './module.js'
import { EVERYONE, findUsers } from './users.js'
import { writePieces } from './write.js'

/** Below this many bytes, a module of its own costs more than a copy for each user. */
const WORTH_SHARING = 3000
const MOST_PARTS = 31

/**
 * `whole` is what wasm-bindgen and wasm-opt made of `linked`. `parts` has the names of each part's exports.
 *
 * Gives the pieces, the core first and each after those that it `needs`. `parts` names those that a piece serves.
 */
export function split(files, parts, { worthSharing = WORTH_SHARING } = {}) {
  const [linked, whole] = [readModule(files.linked), readModule(files.whole)]
  const names = Object.keys(parts)
  if (names.length > MOST_PARTS) throw new Error(`There can be ${MOST_PARTS} parts at most.`)
  const owners = new Map(names.flatMap((part, bit) => parts[part].map((name) => [name, 1 << bit])))
  for (const name of owners.keys()) {
    if (!whole.exports.some((each) => each.name === name)) throw new Error(`The wasm exports no ${name}.`)
  }
  // Until wasm-bindgen has run, an export's name ends in a hash.
  const usersOfExport = (name) => owners.get(name.replace(/_[0-9a-f]{16}$/, '')) ?? EVERYONE

  const groups = groupByUsers(whole, findUsers({ linked, whole }, usersOfExport))
  const shared = groups.filter(({ size }) => size >= worthSharing).map(({ users }) => users)
  const partsIn = (users) => names.filter((_, bit) => users & (1 << bit))
  const audiences = [...new Set([EVERYONE, ...shared, ...names.map((_, bit) => 1 << bit)])]
  audiences.sort((first, second) => partsIn(second).length - partsIn(first).length)

  const pieces = []
  for (const users of audiences) {
    const servesAll = (other) => (other.users & users) === users
    const needs = pieces.filter(servesAll)
    const held = groups.filter((group) => servesAll(group) && !needs.some((piece) => piece.held.includes(group)))
    const all = (kind) => held.flatMap((group) => group[kind]).sort((first, second) => first - second)
    const name = users === EVERYONE ? 'core' : partsIn(users).join('+')
    const exports = whole.exports.filter((each) => usersOfExport(each.name) === users)
    const contents = { functions: all('functions'), slots: all('slots'), addresses: all('addresses'), exports }
    pieces.push({ name, parts: users === EVERYONE ? [] : partsIn(users), users, needs, held, ...contents })
  }

  const written = writePieces(whole, pieces)
  return pieces.map(({ name, parts, needs, functions, addresses }, n) => ({
    name,
    parts,
    needs: needs.map((piece) => piece.name),
    functions: functions.map((index) => whole.functions[index]).filter(({ body }) => body),
    dataSize: addresses.length,
    wasm: written[n],
  }))
}

/** The functions, slots and addresses that have the same users. */
function groupByUsers(whole, { ofFunction, ofSlot, ofByte }) {
  const groups = new Map()
  const add = (users, kind, item, size) => {
    if (!groups.has(users)) groups.set(users, { users, size: 0, functions: [], slots: [], addresses: [] })
    groups.get(users)[kind].push(item)
    groups.get(users).size += size
  }
  for (const [index, { body }] of whole.functions.entries())
    add(ofFunction(index), 'functions', index, body?.length ?? 0)
  for (const slot of whole.slots.keys()) add(ofSlot(slot), 'slots', slot, 0)
  for (const { address, bytes } of whole.segments) {
    for (let at = address; at < address + bytes.length; at++) add(ofByte(at), 'addresses', at, 1)
  }
  return [...groups.values()]
}
