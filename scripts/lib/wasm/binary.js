// The numbers, names, lists and sections that a wasm file is made of.

const HEADER = Buffer.from('\0asm\x01\0\0\0', 'latin1')

export const SECTION = {
  custom: 0,
  type: 1,
  import: 2,
  function: 3,
  table: 4,
  memory: 5,
  global: 6,
  export: 7,
  element: 9,
  code: 10,
  data: 11,
  dataCount: 12,
}

export class Reader {
  at = 0

  constructor(bytes) {
    this.bytes = bytes
  }

  get isDone() {
    return this.at >= this.bytes.length
  }

  byte() {
    if (this.isDone) throw new Error('The wasm ends too soon.')
    return this.bytes[this.at++]
  }

  unsigned() {
    let value = 0
    for (let weight = 1; ; weight *= 0x80) {
      const byte = this.byte()
      value += (byte & 0x7f) * weight
      if (byte < 0x80) return value
    }
  }

  take(length) {
    this.at += length
    return this.bytes.subarray(this.at - length, this.at)
  }

  /** Bytes that follow their own length. */
  sized() {
    return this.take(this.unsigned())
  }

  name() {
    return Buffer.from(this.sized()).toString()
  }

  list(readItem) {
    return Array.from({ length: this.unsigned() }, () => readItem(this))
  }

  /** The bytes that `read` passes over. */
  span(read) {
    const start = this.at
    read(this)
    return this.bytes.subarray(start, this.at)
  }
}

/** Each section, with the place in the file where its `content` starts. A custom one has a `name`. */
export function readSections(wasm) {
  const file = new Reader(wasm)
  if (!HEADER.equals(file.take(HEADER.length))) throw new Error('That is not a wasm file.')
  const sections = []
  while (!file.isDone) {
    const [id, body] = [file.byte(), new Reader(file.sized())]
    const name = id === SECTION.custom ? body.name() : undefined
    const content = body.bytes.subarray(body.at)
    sections.push({ id, name, content, start: file.at - content.length })
  }
  return sections
}

export function writeSections(sections) {
  return join(
    HEADER,
    ...sections.map(({ id, name: title, content }) => join(id, sized(join(title ? name(title) : [], content)))),
  )
}

export function withoutCustomSections(wasm) {
  return writeSections(readSections(wasm).filter(({ id }) => id !== SECTION.custom))
}

/** Joins bytes, and lists of bytes. */
export function join(...parts) {
  return Buffer.concat(parts.map((part) => Buffer.from(typeof part === 'number' ? [part] : part)))
}

export function unsigned(value) {
  return value < 0x80 ? [value] : [(value & 0x7f) | 0x80, ...unsigned(value >>> 7)]
}

/** For a value that is not negative, whose last byte must leave the sign bit clear. */
export function signed(value) {
  return value < 0x40 ? [value] : [(value & 0x7f) | 0x80, ...signed(value >>> 7)]
}

export function sized(bytes) {
  return join(unsigned(bytes.length), bytes)
}

export function name(text) {
  return sized(Buffer.from(text))
}

export function list(items) {
  return join(unsigned(items.length), ...items)
}
