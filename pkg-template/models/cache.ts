import * as is from '../base/options.js'

/** The rule for a `CacheConfig`. */
export const cacheConfigRule = /* @__PURE__ */ (() => {
  const section = is.either(is.boolean, is.text)
  return is.shape({
    strategy: is.oneOf('auto', 'anthropic'),
    ttl: is.text,
    toolsTTL: section,
    systemPromptTTL: section,
    messagesTTL: section,
    cacheKey: is.either(is.string, is.oneOf(false)),
  })
})()
