// The models that the page can talk to. Each provider has its fields, with their defaults, and a way to make its model.
import { Wllama } from '@wllama/wllama'
import { BedrockModel } from 'belay-agents'
import { AnthropicModel } from 'belay-agents/models/anthropic'
import { GoogleModel } from 'belay-agents/models/google'
import { BuiltInModel, WllamaModel } from 'belay-agents/models/local'
import { OpenAIModel } from 'belay-agents/models/openai'

export const FIELDS = {
  baseURL: { label: 'Base URL', isAddress: true },
  modelURL: { label: 'Model URL', option: 'model', isAddress: true },
  modelFile: { label: 'Model file', type: 'file', accept: '.gguf' },
  region: { label: 'Region' },
  modelId: { label: 'Model ID' },
  apiKey: { label: 'API key', type: 'password' },
  serverKey: { label: 'API key (optional)', option: 'apiKey', type: 'password', optional: true },
  accessKeyId: { label: 'Access key ID', type: 'password' },
  secretAccessKey: { label: 'Secret access key', type: 'password' },
  sessionToken: { label: 'Session token (optional)', type: 'password', optional: true },
}

/** The ordinary Bedrock client, pointed at the script behind `npm start`. */
export function standInModel(endpoint = '/stand-in/none') {
  return new BedrockModel({
    modelId: 'scripted-stand-in',
    apiKey: 'no-key-needed',
    includeToolResultStatus: true,
    clientConfig: { endpoint },
  })
}

/** The model that the package uses unasked. This one is only asked its name. */
const defaultOf = (Model) => ({ modelId: new Model({ apiKey: 'unused' }).modelId })

const BEDROCK = { region: 'us-west-2', ...defaultOf(BedrockModel) }

const hosted = (label, Model, fields, hint) => ({
  group: 'Hosted',
  label,
  hint,
  fields: { ...fields, apiKey: '' },
  create: (options) => new Model(options),
})

const compatible = (group, label, baseURL, modelId, hint) => ({
  group,
  label,
  hint,
  fields: { baseURL, modelId, serverKey: '' },
  create: ({ baseURL, modelId, serverKey }) =>
    new OpenAIModel({ api: 'chat', modelId, apiKey: serverKey, clientConfig: { baseURL } }),
})

const local = (label, port, modelId, hint) =>
  compatible('On this computer', label, `http://localhost:${port}/v1`, modelId, hint)

const GGUF_HINT = 'Take one of under 2 GB that can call tools, such as Qwen3 0.6B. It is slow without a GPU.'

/** The engine comes from the playground's own server, and the model only from where the person says. */
const gguf = (label, field, hint) => ({
  group: 'In this page',
  label,
  hint: `${GGUF_HINT} ${hint}`,
  fields: { [field]: '' },
  nameOf: ({ [field]: model }) => model.name ?? new URL(model, location).pathname.split('/').at(-1),
  create: ({ [field]: model }, onProgress) =>
    new WllamaModel({ Wllama, wasm: '/vendor/wllama.wasm', model, onProgress }),
})

export const hasBuiltInModel = async () => (await new BuiltInModel().availability()) !== 'unavailable'

export const PROVIDERS = {
  standIn: {
    group: 'No key needed',
    label: 'Scripted stand-in',
    hint: 'A script, not a model. It can tell the time, do arithmetic, save a note and explain belaying.',
    fields: {},
    create: () => standInModel(),
  },
  ggufFromUrl: gguf('A GGUF model, from a URL', 'modelURL', 'It is downloaded once, into this site’s storage.'),
  ggufFromFile: gguf('A GGUF model, from a file', 'modelFile', 'The file stays on this computer.'),
  builtIn: {
    group: 'In this page',
    label: 'The browser’s own model',
    hint: 'The first time, the browser downloads it, which takes several gigabytes.',
    fields: {},
    create: (_, onProgress) => new BuiltInModel({ onProgress }),
  },
  bedrock: hosted('Amazon Bedrock, with an API key', BedrockModel, BEDROCK),
  bedrockAccessKeys: {
    group: 'Hosted',
    label: 'Amazon Bedrock, with access keys',
    fields: { ...BEDROCK, accessKeyId: '', secretAccessKey: '', sessionToken: '' },
    create: ({ region, modelId, ...credentials }) =>
      new BedrockModel({ region, modelId, clientConfig: { credentials } }),
  },
  anthropic: hosted('Anthropic', AnthropicModel, defaultOf(AnthropicModel)),
  google: hosted('Google Gemini', GoogleModel, defaultOf(GoogleModel)),
  openai: hosted('OpenAI', OpenAIModel, defaultOf(OpenAIModel)),
  ollama: local('Ollama', 11434, 'qwen3', 'Pull the model first, with “ollama pull”.'),
  lmStudio: local('LM Studio', 1234, 'qwen/qwen3-8b', 'Switch on CORS in its server settings.'),
  llamaCpp: local('llama.cpp', 8080, 'default', 'Start llama-server with --jinja, so that it can call tools.'),
  vllm: local('vLLM', 8000, 'Qwen/Qwen3-8B', 'Start it with --enable-auto-tool-choice and a tool parser.'),
  compatible: compatible(
    'Other',
    'OpenAI-compatible server',
    '',
    '',
    'Any Chat Completions API, such as OpenRouter or Groq.',
  ),
}
