// The parts of the wasm, which an app downloads only if it imports them. docs/architecture.md says how to add one.
//
// `exports` are the functions and classes that TypeScript reaches through `rust(part)`. If Rust exports `install_` and the
// part's name, that belongs to it too, and runs when it is linked. All that only these reach moves out of the core.
//
// A small part's bytes come with the code that calls it. With `byEntry`, an entry supplies them, so `slim` goes without.
export const PARTS = {
  anthropic: { byEntry: true },
  bedrock: { byEntry: true },
  google: { byEntry: true },
  'openai-chat': { byEntry: true },
  'openai-responses': { byEntry: true },
  vercel: {
    byEntry: true,
    exports: [
      'ForeignRestorer',
      'checkEmptyReply',
      'classifyForeignRefusal',
      'prepareForeignCall',
      'readForeignEnding',
      'showRequestBody',
      'startForeignWait',
    ],
  },
  attachments: { exports: ['planAttachment'] },
  download: { exports: ['checkModelFile', 'startDownload'] },
  hitl: { exports: ['mustAsk', 'responseTrusts'] },
  interventions: { exports: ['deliverGuidance', 'ruleOnIntervention'] },
  multiagent: { exports: ['Schedule'] },
  page: {
    exports: [
      'digestText',
      'isSecretField',
      'maskAddress',
      'maskName',
      'maskText',
      'provesLoad',
      'writeChanges',
      'writeOutline',
    ],
  },
  'partial-json': { exports: ['scanJson'] },
  'prompt-api': { exports: ['planPrompt', 'readPromptReply'] },
  routing: { exports: ['decideDetour', 'decideFailover', 'fallbackCandidate', 'isCandidateOpen'] },
  search: { exports: ['fingerprintText', 'indexEntries', 'scoreEntries'] },
  summaries: { exports: ['planSummary'] },
  'vercel-retry': { exports: ['decideVercelRetry'] },
}
