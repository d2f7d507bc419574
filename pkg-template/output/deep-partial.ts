/**
 * A value that is still being written, and has not been through its schema. Any member may be missing, and a string may
 * be only the start of one. What JSON cannot hold, such as a `Date` that a transform will make, is `unknown`.
 */
export type DeepPartial<T> = T extends string
  ? string
  : T extends number | boolean | null | undefined
    ? T
    : T extends readonly (infer Item)[]
      ? readonly DeepPartial<Item>[]
      : T extends bigint | Date | URL | ReadonlyMap<unknown, unknown> | ReadonlySet<unknown>
        ? unknown
        : T extends object
          ? { readonly [Key in keyof T]?: DeepPartial<T[Key]> }
          : unknown
