/**
 * The base of each class that an app may hold and that has private members, which cannot be reached through a proxy.
 * Vue's `ref` and `reactive` leave an object with this mark as it is. Svelte's `$state` leaves any class's.
 */
export class Unproxied {
  /** @internal */
  get __v_skip(): true {
    return true
  }
}
