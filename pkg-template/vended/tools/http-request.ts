import * as is from '../../base/options.js'
import type { InvokableTool } from '../../contract/tool.js'
import { objectOf, schemaOf } from '../../tools/shape.js'
import { ZodTool } from '../../tools/zod-tool.js'
import { DEFAULT_TIMEOUT_SECONDS, type FetchOptions, fetchRules, fetchText } from '../fetch/request.js'
import { type Naming, namingRules } from './naming.js'

/** The default of `maxBytes` is 1 MiB. */
export interface MakeHttpRequestOptions extends Naming, FetchOptions {}

export interface HttpRequestInput {
  method: 'GET' | 'POST' | 'PUT' | 'DELETE' | 'PATCH' | 'HEAD' | 'OPTIONS'
  url: string
  headers?: Record<string, string> | undefined
  body?: string | undefined
  /** In seconds. The default is 30. */
  timeout?: number | undefined
}

export interface HttpRequestOutput {
  status: number
  statusText: string
  headers: Record<string, string>
  body: string
}

const DESCRIPTION = 'Sends an HTTP request, and gives the status, headers and body. A status outside 2xx is an error.'

export function makeHttpRequest(
  options: MakeHttpRequestOptions = {},
): InvokableTool<HttpRequestInput, HttpRequestOutput> {
  is.checkOptions('makeHttpRequest', options, { ...namingRules, ...fetchRules() })
  const { name = 'http_request', description = DESCRIPTION, maxBytes = 2 ** 20, ...limits } = options
  const seconds = `In seconds. The default is ${DEFAULT_TIMEOUT_SECONDS}.`
  const shape = objectOf(
    {
      method: { type: 'string', enum: ['GET', 'POST', 'PUT', 'DELETE', 'PATCH', 'HEAD', 'OPTIONS'] },
      url: { type: 'string', description: 'A whole http or https URL.' },
      headers: { type: 'object', additionalProperties: { type: 'string' } },
      body: { type: 'string' },
      timeout: { type: 'number', exclusiveMinimum: 0, description: seconds },
    },
    'method',
    'url',
  )
  return new ZodTool({
    name,
    description,
    inputSchema: schemaOf<HttpRequestInput>(shape),
    async callback(input, context) {
      const { response, text } = await fetchText(input, { ...limits, maxBytes }, context?.cancelSignal)
      const { status, statusText, headers } = response
      return { status, statusText, headers: Object.fromEntries(headers), body: text }
    },
  })
}

/** Lets the model send a request to any origin, with no cookies. `makeHttpRequest` sets limits. */
export const httpRequest = /* @__PURE__ */ makeHttpRequest()
