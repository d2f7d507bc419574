import { ask } from './ask.js'

process.stdout.write(await ask(process.argv[2]))
