export { LANGUAGE_PATTERN, PosixShellSandbox } from './posix-shell.js'
export { Sandbox } from './sandbox.js'
export type * from './types.js'
