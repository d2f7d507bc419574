import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { packageImports } from '../../scripts/lib/http.js'
import { createProject } from '../../test-support/project.js'

/** These import a peer, but for the slim entry, which has apps of its own. */
const LEFT_OUT = /\/(react|vue|svelte|telemetry|slim)$/

/** A project of app/ and any further `templates`. Its src/entries.js lists the manifest's other entries. */
export async function createApp({ templates = [], ...options } = {}) {
  const project = await createProject(['tests/packaging/app', ...templates], options)
  const names = Object.keys(packageImports()).filter((name) => !LEFT_OUT.test(name))
  const imports = names.map((name, n) => `import * as entry${n} from '${name}'\n`)
  const list = `export const entries = [${names.map((_, n) => `entry${n}`)}]\n`
  writeFileSync(join(project, 'src/entries.js'), imports.join('') + list)
  return project
}
