// The build puts the library's code in this file's place (scripts/lib/vendor.js), so users install nothing.
export { computeAccessibleName, getRole } from 'dom-accessibility-api'
