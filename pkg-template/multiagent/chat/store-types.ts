// The one file here that names the store, and only its types.
export type { Approval, ChatMessage, ChatNode, ChatState, Ensemble, Entry, Kit, Stage } from '../../ui/ensemble.js'
