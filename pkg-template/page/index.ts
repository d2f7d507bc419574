export { PageTools } from './page-tools.js'
export type { PageAction, PageToolsConfig } from './types.js'
