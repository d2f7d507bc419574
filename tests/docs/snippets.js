// Type-checks the code in Markdown pages against the built package.
//
// A snippet can use what earlier snippets on its page import or declare, and the names in placeholders.d.ts.
// Any other unknown name in lower case, such as `show`, is the reader's own, unless Belay exports it.
// Each is checked as strict TypeScript, whatever its fence says, so that it can be pasted into either language.
import { spawnSync } from 'node:child_process'
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { packageImports } from '../../scripts/lib/http.js'
import { root } from '../../scripts/lib/shell.js'

const FENCE = /^( *)```(js|jsx|ts|tsx|javascript|typescript)\n(.*?)^\1```$/gms
/** A snippet that starts with its path is a file of the tutorial's app, which tutorial.ci.js builds. */
export const WHOLE_FILE = /^\/[/*] (src\/\S+)/
const IMPORT = /^import (type )?\{([^}]*)\} from ('[^']+')/gm
const DECLARATION = /^(?:const|let|class|(?:async )?function\*?) (\w+)/gm
const UNKNOWN_NAME = /(?:Cannot find name|No value exists in scope for the shorthand property) '([a-z]\w+)'/

/** The errors in `pages`, a map from names to Markdown, each as `name:line: message`. */
export async function typeErrors(pages) {
  // Inside the checkout, where `belay-agents` and the dev dependencies resolve.
  mkdirSync(join(root, 'target'), { recursive: true })
  const folder = mkdtempSync(join(root, 'target/snippets-'))
  try {
    const pageOf = new Map()
    for (const [index, [page, markdown]] of Object.entries(pages).entries()) {
      for (const { file, code } of modulesOf(markdown, `page${index}`)) {
        writeFileSync(join(folder, file), code)
        pageOf.set(file, page)
      }
    }
    const exported = await exportedNames()
    return compile(folder, [...pageOf.keys()])
      .filter((error) => !UNKNOWN_NAME.test(error) || exported.has(error.match(UNKNOWN_NAME)[1]))
      .map((error) =>
        error.replace(/^(\S+)\((\d+),\d+\): error TS\d+/, (_, file, line) => `${pageOf.get(file) ?? file}:${line}`),
      )
  } finally {
    rmSync(folder, { recursive: true })
  }
}

/** One module for each snippet, with its lines where the page has them. */
function* modulesOf(markdown, prefix) {
  const inScope = new Map()
  for (const { 1: indent, 2: language, 3: indented, index } of markdown.matchAll(FENCE)) {
    const code = indented.replace(new RegExp(`^${indent}`, 'gm'), '')
    if (WHOLE_FILE.test(code)) continue
    const line = markdown.slice(0, index).split('\n').length
    const stem = `${prefix}-${line}`
    const declared = [...code.matchAll(DECLARATION)].map(([, name]) => name)
    const own = new Map([
      ...importsOf(code),
      ...declared.map((name) => [name, `import { ${name} } from './${stem}.js'`]),
    ])
    const inherited = [...inScope].flatMap(([name, statement]) => (own.has(name) || binds(code, name) ? [] : statement))
    yield {
      file: `${stem}.${language.endsWith('x') ? 'tsx' : 'ts'}`,
      code: `${inherited.join(';')}${'\n'.repeat(line)}${code}\nexport { ${declared} }\n`,
    }
    for (const entry of own) inScope.set(...entry)
  }
}

function importsOf(code) {
  return [...code.matchAll(IMPORT)].flatMap(([, type = '', list, source]) => {
    const specifiers = list.split(',').map((specifier) => specifier.trim())
    return specifiers
      .filter(Boolean)
      .map((each) => [each.split(' ').at(-1), `import ${type}{ ${each} } from ${source}`])
  })
}

/** Whether the code gets the name by destructuring, or exports it. */
function binds(code, name) {
  return new RegExp(`^(export \\w+( function)? ${name}\\b|(const|let) [[{][^=]*\\b${name}\\b[^=]*=)`, 'm').test(code)
}

function compile(folder, files) {
  const compilerOptions = {
    strict: true,
    jsx: 'react-jsx',
    target: 'ESNext',
    module: 'Preserve',
    types: [],
    skipLibCheck: true,
    noEmit: true,
  }
  const config = { compilerOptions, files: [...files, join(root, 'tests/docs/placeholders.d.ts')] }
  writeFileSync(join(folder, 'tsconfig.json'), JSON.stringify(config))
  const tsc = spawnSync(join(root, 'node_modules/.bin/tsc'), ['--pretty', 'false'], { cwd: folder, encoding: 'utf8' })
  if (tsc.status !== 0 && !tsc.stdout) throw tsc.error ?? new Error(tsc.stderr)
  return tsc.stdout.split(/\n(?! )/).filter(Boolean)
}

async function exportedNames() {
  const modules = await Promise.all(Object.keys(packageImports()).map((name) => import(name)))
  return new Set(modules.flatMap(Object.keys))
}
