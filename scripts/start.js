// npm start: builds the package and serves the playground on loopback. PORT chooses the port.
import { buildPackage } from './lib/package.js'
import { fail } from './lib/shell.js'

const DEFAULT_PORT = 4180

const chosenPort = process.env.PORT?.trim()
if (chosenPort && !(/^\d+$/.test(chosenPort) && Number(chosenPort) <= 65535)) {
  fail(`PORT must be a number from 0 to 65535, not "${chosenPort}".`)
}

await buildPackage()

// Imported late, because it needs an npm package that the build may only just have installed.
const { startPlayground } = await import('./playground/server.js')

const { url } = await startPlayground(Number(chosenPort || DEFAULT_PORT)).catch((error) =>
  chosenPort ? fail(`Cannot serve on port ${chosenPort}: ${error.message}`) : startPlayground(),
)
console.log(`\nThe Belay playground is at ${url}/  (Ctrl+C stops it)`)
