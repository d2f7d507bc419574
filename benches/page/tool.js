/** The one tool that every app has. */
export const TOOL = {
  name: 'save',
  description: 'Saves a text.',
  inputSchema: { type: 'object', properties: { text: { type: 'string' } }, required: ['text'] },
}
