// The models that the page can talk to. Each function takes the fields of the settings form.
import { BedrockModel } from 'belay-agents'
import { OpenAIModel } from 'belay-agents/models/openai'

export const providers = {
  standIn: standInModel,

  bedrockApiKey: ({ region, modelId, apiKey }) => ({
    name: modelId,
    model: new BedrockModel({ region, modelId, apiKey }),
  }),

  bedrockAccessKeys: ({ region, modelId, accessKeyId, secretAccessKey, sessionToken }) => ({
    name: modelId,
    model: new BedrockModel({
      region,
      modelId,
      clientConfig: { credentials: { accessKeyId, secretAccessKey, sessionToken } },
    }),
  }),

  openai: ({ baseURL, modelId, apiKey }) => ({
    name: modelId,
    model: new OpenAIModel({ api: 'chat', modelId, apiKey, clientConfig: { baseURL } }),
  }),
}

/** The ordinary Bedrock client, pointed at the script behind `npm start`. A header asks it to reset the socket. */
export function standInModel({ takeDropRequest }) {
  const fetchOrDrop = (url, init) => {
    const request = new Request(url, init)
    if (takeDropRequest()) request.headers.set('x-drop-connection', 'mid-body')
    return fetch(request)
  }
  const model = new BedrockModel({
    region: 'us-west-2',
    modelId: 'scripted-stand-in',
    apiKey: 'no-key-needed',
    includeToolResultStatus: true,
    clientConfig: { endpoint: '/stand-in', fetch: fetchOrDrop },
  })
  return { name: 'Scripted stand-in', model, scripted: true }
}
