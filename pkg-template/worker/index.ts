export { connectAgent, connectThreads } from './page/connect.js'
export type { ConnectOptions, WorkerAgentStore, WorkerThreads } from './page/types.js'
export { WorkerError } from './page/worker-link.js'
export { serveAgent, serveThreads } from './serve/serve.js'
