// Each provider's HTTP errors, as `{ status, headers, body }` with a JSON body. Works in Node and in a page.

const aws = (status, type, message) => ({ status, headers: { 'x-amzn-errortype': type }, body: { message } })

export const bedrock = {
  throttle: aws(429, 'ThrottlingException', 'Too many tokens, please wait before trying again.'),
  server: aws(503, 'ServiceUnavailableException', 'Bedrock is unable to process your request.'),
  auth: aws(403, 'AccessDeniedException', 'You do not have access to the model with the specified model ID.'),
  quota: aws(429, 'ThrottlingException', 'Too many tokens per day, please wait before trying again.'),
  overflow: aws(400, 'ValidationException', 'Input is too long for requested model.'),
  badRequest: aws(400, 'ValidationException', 'The provided model identifier is invalid.'),
}

const oai = (status, type, code, message) => ({ status, headers: {}, body: { error: { message, type, code } } })

export const openai = {
  throttle: oai(429, 'requests', 'rate_limit_exceeded', 'Rate limit reached for requests.'),
  server: oai(500, 'server_error', null, 'The server had an error while processing your request.'),
  auth: oai(401, 'invalid_request_error', 'invalid_api_key', 'Incorrect API key provided.'),
  quota: oai(429, 'insufficient_quota', 'insufficient_quota', 'You exceeded your current quota.'),
  overflow: oai(400, 'invalid_request_error', 'context_length_exceeded', 'The maximum context length is 8192 tokens.'),
  badRequest: oai(400, 'invalid_request_error', 'invalid_value', "Invalid value for 'temperature'."),
}

const claude = (status, type, message) => ({ status, headers: {}, body: { type: 'error', error: { type, message } } })

export const anthropic = {
  throttle: claude(429, 'rate_limit_error', 'This request would exceed your rate limit.'),
  server: claude(500, 'api_error', 'Internal server error'),
  auth: claude(401, 'authentication_error', 'invalid x-api-key'),
  quota: claude(402, 'billing_error', 'Your credit balance is too low.'),
  overflow: claude(400, 'invalid_request_error', 'prompt is too long: 210000 tokens > 200000 maximum'),
  badRequest: claude(400, 'invalid_request_error', 'temperature: range: 0..1'),
}

const rpc = (type, fields) => ({ '@type': `type.googleapis.com/google.rpc.${type}`, ...fields })
const exceeded = (quotaId) => rpc('QuotaFailure', { violations: [{ quotaId }] })
const gemini = (code, status, message, ...details) => ({
  status: code,
  headers: {},
  body: { error: { code, message, status, details } },
})

export const google = {
  throttle: gemini(429, 'RESOURCE_EXHAUSTED', 'You exceeded your current quota.', exceeded('RequestsPerMinute')),
  server: gemini(503, 'UNAVAILABLE', 'The model is overloaded.'),
  auth: gemini(400, 'INVALID_ARGUMENT', 'API key not valid.', rpc('ErrorInfo', { reason: 'API_KEY_INVALID' })),
  quota: gemini(429, 'RESOURCE_EXHAUSTED', 'You exceeded your current quota.', exceeded('RequestsPerDay')),
  overflow: gemini(400, 'INVALID_ARGUMENT', 'The input token count exceeds the maximum number of tokens allowed.'),
  badRequest: gemini(400, 'INVALID_ARGUMENT', 'Request contains an invalid argument.'),
}
