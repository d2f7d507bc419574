// wllama's types, as far as Belay uses them. The app passes its class in, so nothing here imports the package.

/** The `Wllama` class of `@wllama/wllama`. */
export interface WllamaClass {
  new (paths: { default: string }, config: never): object
  getLibllamaVersion(): string
}

/** @internal */
export interface WllamaInstance {
  setCompat(compat: { wasm: string; worker: { code: string } } | null): void
  getWorkerResources(): { compat: boolean }
  loadModel(files: Blob[], params: object): Promise<void>
  getLoadedContextInfo(): { n_ctx: number; n_ctx_train: number }
  createChatCompletion(params: object): Promise<unknown>
  exit(): Promise<void>
}

/** @internal `onLog` gets each line, and any event of a worker that has failed. */
export function newWllama(Wllama: WllamaClass, wasm: string, onLog: (line: unknown, isError: boolean) => void) {
  const log = (line: unknown) => onLog(line, false)
  const logger = { debug: log, log, warn: log, error: (line: unknown) => onLog(line, true) }
  // Its own cache is never used, and could not be made where the site has no storage.
  const wllama = new Wllama({ default: wasm }, { logger, cacheManager: {} } as never) as WllamaInstance
  // The constructor has chosen a CDN for this.
  wllama.setCompat(null)
  return wllama
}

/** @internal Whether wllama would use its build for browsers that lack JSPI or 64-bit memory. */
export function wantsCompat(Wllama: WllamaClass): boolean {
  const unused = 'data:,'
  const wllama = newWllama(Wllama, unused, () => {})
  wllama.setCompat({ wasm: unused, worker: { code: '' } })
  return wllama.getWorkerResources().compat
}
