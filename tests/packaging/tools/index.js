// Imported from here, these resolve to this folder's packages.
export * as vite from 'vite'
export { default as webpack } from 'webpack'
