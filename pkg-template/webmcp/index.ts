export { type OfferToolsOptions, offerTools } from './offer.js'
export { WebMcpTools, type WebMcpToolsOptions } from './plugin.js'
