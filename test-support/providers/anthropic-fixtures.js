// Replies with the blocks that only Anthropic has.
import { event } from './anthropic-wire.js'

export const block = (start, ...deltas) => ({ start, deltas })
export const text = (words) => block({ type: 'text', text: '' }, { type: 'text_delta', text: words })

/** A whole reply, as frames. `ending` is what its `message_delta` says. */
export function message(blocks, ending = { stop_reason: 'end_turn' }) {
  return [
    { type: 'message_start', message: { id: 'msg_1', role: 'assistant', content: [], usage: { input_tokens: 10 } } },
    ...blocks.flatMap(({ start, deltas }, index) => [
      { type: 'content_block_start', index, content_block: start },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: ending, usage: { output_tokens: 5 } },
    { type: 'message_stop' },
  ].map(event)
}

export const SEARCH_TOOL = { type: 'web_search_20250305', name: 'web_search' }
export const SEARCH = { type: 'server_tool_use', id: 'srvtoolu_1', name: 'web_search', input: { query: 'Oslo' } }
export const SEARCH_RESULT = {
  type: 'web_search_tool_result',
  tool_use_id: 'srvtoolu_1',
  content: [{ type: 'web_search_result', url: 'https://news.test/oslo', title: 'Oslo', encrypted_content: 'c2VjcmV0' }],
}
export const WEB_CITATION = {
  type: 'web_search_result_location',
  url: 'https://news.test:8443/oslo?a=b',
  title: 'Oslo',
}

/** The blocks of a reply as far as a search that has yet to answer. */
export const PAUSED = [
  text('Searching.'),
  block({ ...SEARCH, input: {} }, { type: 'input_json_delta', partial_json: JSON.stringify(SEARCH.input) }),
]
