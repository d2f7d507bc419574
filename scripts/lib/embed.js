// How the wasm is shrunk and put inside JavaScript. pkg-template/runtime/load.ts is the other half.

export const WASM_OPT_FLAGS = ['-Os', '--enable-bulk-memory', '--enable-nontrapping-float-to-int']

/** The modules that carry the wasm, by file name. */
export function embed(wasm) {
  return {
    'inline.js': `export default '${wasm.toString('base64')}'\n`,
    'inline.d.ts': 'declare const base64: string\nexport default base64\n',
  }
}
