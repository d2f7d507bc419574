// npm run api [-- FOLDER]: writes a reference for every subpath, from the declarations in pkg/, to target/api or FOLDER.
import { join, resolve } from 'node:path'
import { readJson, replaceFile } from './lib/files.js'
import { root, run } from './lib/shell.js'
import { ensureNpmPackages } from './lib/toolchain.js'

const tools = join(root, 'scripts/api')
const work = join(root, 'target/api-entries')
const out = resolve(process.argv[2] ?? join(root, 'target/api'))
const { name, exports } = readJson(join(root, 'package.json'))

/** TypeDoc names a module after its file, unless a comment there has the name that users import it by. */
function writeEntry([subpath, { types }], index) {
  const file = join(work, `${index}.d.ts`)
  const target = JSON.stringify(join(root, types.replace(/\.d\.ts$/, '.js')))
  replaceFile(file, `/** @module ${name}${subpath.slice(1)} */\nexport * from ${target}\n`)
  return file
}

const entryPoints = Object.entries(exports)
  .filter(([, target]) => target.types)
  .map(writeEntry)
const compilerOptions = { target: 'ESNext', module: 'NodeNext', strict: true, skipLibCheck: true, types: [] }
const typedocOptions = {
  name,
  entryPoints,
  out,
  json: join(out, 'api.json'),
  readme: 'none',
  disableSources: true,
  excludeExternals: true,
  // What is inherited from the DOM or a framework is theirs to describe.
  externalPattern: [join(root, '**/node_modules/**')],
  validation: { notExported: false },
  logLevel: 'Warn',
}
const tsconfig = join(work, 'tsconfig.json')
replaceFile(tsconfig, JSON.stringify({ compilerOptions, files: entryPoints, typedocOptions }))

ensureNpmPackages(tools)
run(process.execPath, [join(tools, 'node_modules/typedoc/bin/typedoc'), '--tsconfig', tsconfig])
console.log(`The API reference is at ${join(out, 'index.html')}`)
