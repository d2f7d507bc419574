import { testDeath } from './real-worker.js'

testDeath('terminate()', () => worker.terminate(), /has ended/)
