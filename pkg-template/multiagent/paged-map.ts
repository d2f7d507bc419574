const PAGE_SIZE = 32

/** Each is full but the last. A value that was deleted leaves null. */
export type Pages<Value> = readonly (readonly (Value | null)[])[]

/**
 * A map whose values are kept in pages that never change. A change replaces one page, so the journal finds it
 * without looking at every node of a large graph.
 */
export class PagedMap<Key, Value> {
  #pages: Pages<Value>
  #length = 0
  readonly #places = new Map<Key, number>()

  /** The pages are kept as they are, since the journal's next entry is a change to what is stored. */
  constructor(pages: Pages<Value>, keyOf: (value: Value) => Key) {
    this.#pages = pages
    for (const page of pages) {
      if (this.#length % PAGE_SIZE > 0 || page.length > PAGE_SIZE) throw new RangeError('a page has the wrong length')
      for (const value of page) {
        if (value !== null) this.#places.set(keyOf(value), this.#length)
        this.#length++
      }
    }
  }

  get pages(): Pages<Value> {
    return this.#pages
  }

  keys(): Key[] {
    return [...this.#places.keys()]
  }

  get(key: Key): Value | undefined {
    const place = this.#places.get(key)
    return place === undefined ? undefined : (this.#pages[Math.floor(place / PAGE_SIZE)]?.[place % PAGE_SIZE] as Value)
  }

  set(key: Key, value: Value): void {
    const place = this.#places.get(key) ?? this.#length++
    this.#places.set(key, place)
    this.#put(place, value)
  }

  delete(key: Key): void {
    const place = this.#places.get(key)
    this.#places.delete(key)
    if (place !== undefined) this.#put(place, null)
  }

  #put(place: number, value: Value | null): void {
    const number = Math.floor(place / PAGE_SIZE)
    const [pages, page] = [[...this.#pages], [...(this.#pages[number] ?? [])]]
    page[place % PAGE_SIZE] = value
    pages[number] = page
    this.#pages = pages
  }
}
