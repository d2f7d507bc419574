// What a snippet may take for granted, with the types that the reader's own would have.
declare const agent: import('belay-agents').Agent
declare const apiKey: string
declare const model: import('belay-agents').Model
declare const tools: import('belay-agents').Tool[]

// As Vite declares it.
declare module '*.wasm?url' {
  const url: string
  export default url
}
