// The apps that are compared. Each is a file of page/, and an entry that imports what that file needs.
import { join } from 'node:path'
import { root } from '../scripts/lib/shell.js'

const agentApp = (name) => ({
  file: 'agent-app.js',
  core: [name, 'Agent, NullConversationManager, tool'],
  bedrock: [`${name}/models/bedrock`, 'BedrockModel'],
  chat: [`${name}/models/openai`, 'OpenAIModel'],
  responses: [`${name}/models/openai`, 'OpenAIModel'],
  anthropic: [`${name}/models/anthropic`, 'AnthropicModel'],
  google: [`${name}/models/google`, 'GoogleModel'],
})

export const SUBJECTS = {
  floor: { label: 'Floor', file: 'floor-app.js' },
  belay: { label: 'Belay', ...agentApp('belay-agents') },
  strands: { label: 'Strands', ...agentApp('@strands-agents/sdk') },
  'ai-sdk': {
    label: 'AI SDK',
    file: 'ai-sdk-app.js',
    core: ['ai', 'ToolLoopAgent, jsonSchema, tool'],
    bedrock: ['@ai-sdk/amazon-bedrock', 'createAmazonBedrock'],
    chat: ['@ai-sdk/openai', 'createOpenAI'],
    responses: ['@ai-sdk/openai', 'createOpenAI'],
    anthropic: ['@ai-sdk/anthropic', 'createAnthropic'],
    google: ['@ai-sdk/google', 'createGoogleGenerativeAI'],
  },
}

export const PROTOCOLS = ['bedrock', 'chat', 'responses', 'anthropic', 'google']

/** The source of an app that speaks these protocols. It exports `start`. */
export function entrySource(subject, protocols) {
  const app = SUBJECTS[subject]
  const imports = [...new Map(['core', ...protocols].map((part) => app[part]).filter(Boolean))]
  return [
    ...imports.map(([module, names]) => `import { ${names} } from '${module}'`),
    `import { prepare } from ${JSON.stringify(join(root, 'benches/page', app.file))}`,
    `export const start = (options) => prepare({ ${imports.map(([, names]) => names).join(', ')} }, options)`,
  ].join('\n')
}
