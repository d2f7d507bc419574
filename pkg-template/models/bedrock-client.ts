// The AWS SDK's spelling of a client's options, and the connection that it describes.
import { warnOnce } from '../base/logging.js'
import * as is from '../base/options.js'
import {
  type ApiKey,
  apiKeyRule,
  type Connection,
  clientRule,
  endpointRule,
  type Fetch,
  type HeaderList,
  headerEntries,
  headersRule,
  keyCredentials,
  maxRetriesRule,
  secretRule,
} from './connection.js'

/** An access key, as the AWS SDK's credential providers give it. Other members, such as `expiration`, are ignored. */
export interface AwsCredentials {
  accessKeyId: string
  secretAccessKey: string
  /** Comes with temporary credentials. */
  sessionToken?: string | undefined
}

export interface BedrockClientConfig {
  /** Used unless the model has a `region` of its own. */
  region?: string
  /** A proxy or a private endpoint, absolute or relative to the page. A proxy needs no credentials. */
  endpoint?: string
  /** Signs requests with SigV4. A function is called on each attempt, and once more if what it gave has expired. */
  credentials?: AwsCredentials | (() => AwsCredentials | Promise<AwsCredentials>)
  /** Calls the region's FIPS endpoint. */
  useFipsEndpoint?: boolean
  /** Sent with each request, unsigned. With `credentials`, those that the signature covers cannot be changed. */
  headers?: HeaderList
  fetch?: Fetch
  /** Another name for `stallTimeoutMs`. */
  timeout?: number
  requestHandler?: {
    /** Another name for `stallTimeoutMs`. */
    requestTimeout?: number
    /** Has no effect, as with the AWS SDK in a page: `fetch` does not say when it has connected. */
    connectionTimeout?: number
  }
  /** Names your app to AWS, in the header `x-amz-user-agent`. Text, or pairs of a name and a version. */
  customUserAgent?: string | [name: string, version?: string][]
  /** Has no effect: the agent's `retryStrategy` does all the retrying. */
  maxAttempts?: number
  /** Has no effect: the agent's `retryStrategy` does all the retrying. */
  maxRetries?: number
  /** Accepted, and not needed. */
  dangerouslyAllowBrowser?: boolean
}

export interface BedrockClientOptions {
  /** The AWS region. The default is the one in an AWS `clientConfig.endpoint`, or else `us-west-2`. */
  region?: string
  /** A Bedrock API key, sent as a bearer token. It takes the place of `clientConfig.credentials`. */
  apiKey?: ApiKey
  /** Another name for `stallTimeoutMs`. */
  requestTimeout?: number
  clientConfig?: BedrockClientConfig
}

/** @internal */
export function clientRules(): Record<string, is.Rule> {
  const region: is.Rule = {
    expects: 'an AWS region, such as "us-west-2"',
    // It becomes part of the name of the host that gets the credentials.
    accepts: (value) => typeof value === 'string' && /^[a-z]{2,4}(-[a-z]+)+-\d+$/i.test(value.trim()),
  }
  const retrying = is.refused('the agent does all the retrying. Set its "retryStrategy"')
  return {
    region,
    apiKey: apiKeyRule,
    requestTimeout: is.positiveInteger,
    client: clientRule,
    clientConfig: is.shape({
      region,
      endpoint: endpointRule,
      credentials: is.either(credentialsRule(), is.function),
      useFipsEndpoint: is.boolean,
      headers: headersRule,
      fetch: is.function,
      timeout: is.positiveInteger,
      requestHandler: requestHandlerRule(),
      customUserAgent: userAgentRule(),
      maxAttempts: maxRetriesRule,
      maxRetries: maxRetriesRule,
      dangerouslyAllowBrowser: is.boolean,
      retryMode: retrying,
      retryStrategy: retrying,
      token: is.refused('pass the token as "apiKey"'),
      profile: is.refused('Belay reads no files. Pass "clientConfig.credentials"'),
      useDualstackEndpoint: is.refused('pass its URL as "clientConfig.endpoint"'),
    }),
  }
}

function credentialsRule(): is.Rule {
  const sessionToken = is.either(secretRule, is.string)
  const rule = is.shape({ accessKeyId: secretRule, secretAccessKey: secretRule, sessionToken }, [
    'accessKeyId',
    'secretAccessKey',
  ])
  return { ...rule, secret: true, descend: (value, place) => rule.descend?.(accessKey(value as AwsCredentials), place) }
}

function userAgentRule(): is.Rule {
  const isPlain = (value: unknown) => typeof value === 'string' && /^[ -~]*$/.test(value.trim())
  return {
    expects: 'text in ASCII, or a list of [name, version] pairs of it',
    accepts: (value) =>
      isPlain(value) ||
      (Array.isArray(value) && value.every((pair) => Array.isArray(pair) && pair.every((part = '') => isPlain(part)))),
  }
}

/** With single spaces, which is how a header is signed. */
function userAgent(given: BedrockClientConfig['customUserAgent'] = ''): string {
  const products = typeof given === 'string' ? given : given.map((pair) => pair.filter(Boolean).join('/')).join(' ')
  return products.trim().replace(/\s+/g, ' ')
}

function requestHandlerRule(): is.Rule {
  const connectionTimeout: is.Rule = {
    ...is.count,
    descend(_, { owner, path }) {
      warnOnce(
        `${owner}: "${path}" has no effect, because fetch does not say when it has connected. Set "stallTimeoutMs".`,
      )
    },
  }
  return {
    ...is.shape({ requestTimeout: is.positiveInteger, connectionTimeout }),
    expects: '{ requestTimeout }, as Belay makes its own requests (to send them yourself, pass "clientConfig.fetch")',
    accepts: (value) => is.isObject(value) && !('handle' in value),
  }
}

function accessKey({ accessKeyId, secretAccessKey, sessionToken }: AwsCredentials) {
  return { accessKeyId, secretAccessKey, sessionToken: sessionToken ?? undefined }
}

/** @internal */
export function connect({ region: given, apiKey, clientConfig = {} }: BedrockClientOptions): Connection {
  const { endpoint, credentials, headers, fetch } = clientConfig
  const inEndpoint = endpoint?.match(/\bbedrock-runtime(?:-fips)?\.([a-z-]+-\d+)\./i)?.[1]
  const region = (given ?? clientConfig.region ?? inEndpoint ?? 'us-west-2').trim().toLowerCase()
  const service = clientConfig.useFipsEndpoint ? 'bedrock-runtime-fips' : 'bedrock-runtime'
  const suffix = region.startsWith('cn-') ? 'com.cn' : region.startsWith('eusc-') ? 'eu' : 'com'
  if (credentials && !apiKey) refuseSignedHeaders(headers, clientConfig.customUserAgent ? ['x-amz-user-agent'] : [])
  return {
    baseUrl: endpoint ?? `https://${service}.${region}.amazonaws.${suffix}`,
    headers,
    fetch,
    credentials: apiKey || !credentials ? keyCredentials(apiKey) : signingCredentials(credentials),
    extra: { region, userAgent: userAgent(clientConfig.customUserAgent) },
  }
}

/** The user's headers go on after signing, so one of these would get a 403 that blames the credentials. */
function refuseSignedHeaders(headers: HeaderList | undefined, alsoSigned: string[]): void {
  const signed = ['content-type', 'host', 'x-amz-date', 'x-amz-security-token', ...alsoSigned]
  for (const [given, value] of headerEntries(headers)) {
    const name = given.toLowerCase()
    const isUnchanged = value === undefined || (name === 'content-type' && value?.trim() === 'application/json')
    if (isUnchanged || !signed.includes(name)) continue
    throw new TypeError(
      `BedrockModel: option "clientConfig.headers" cannot change "${name}", which the signature covers. Leave it out` +
        (name === 'x-amz-security-token' ? ', and pass "clientConfig.credentials.sessionToken"' : ''),
    )
  }
}

function signingCredentials(source: NonNullable<BedrockClientConfig['credentials']>): Connection['credentials'] {
  if (typeof source !== 'function') return accessKey(source)
  return async () => {
    const [name, credentials] = ['clientConfig.credentials()', await source()]
    is.checkOptions('BedrockModel', { [name]: credentials }, { [name]: is.required(credentialsRule()) })
    return accessKey(credentials)
  }
}
