// The tools as a model is told of them.
import { isObject } from '../base/options.js'
import type { JSONSchema, JSONValue } from '../content/json.js'
import type { Tool, ToolContext } from '../contract/tool.js'
import { FunctionTool } from '../tools/function-tool.js'
import { schemaProblem } from '../tools/schema-problem.js'
import { KEYS } from './gestures.js'

const LONGEST_WAIT_SECONDS = 30

const text = { type: 'string' }
const ref = { ...text, description: 'The X of a [ref=X]' }

/** Each has its description, its input's properties, and those that are required. */
const SPECS = {
  page_read: [
    'Reads the page as an outline, with a ref for each element that you can use.',
    { from: { ...text, description: 'The X of a [from=X], to read on from' } },
  ],
  page_click: ['Clicks an element.', { ref }, ['ref']],
  page_fill: [
    'Replaces the text of a field. A secret field is for the user to fill in.',
    { ref, value: text },
    ['ref', 'value'],
  ],
  page_select: [
    'Chooses options of a <select>, by their text.',
    { ref, values: { type: 'array', items: text } },
    ['ref', 'values'],
  ],
  page_press: [
    'Presses a key on an element, by default the focused element.',
    { key: { ...text, enum: KEYS }, ref },
    ['key'],
  ],
  page_scroll: [
    'Scrolls to an element, or in a direction, to load more.',
    { ref, direction: { ...text, enum: ['up', 'down'] } },
  ],
  page_wait: [
    'Waits until the page shows a text, or for some seconds.',
    { text, seconds: { type: 'number', minimum: 0, maximum: LONGEST_WAIT_SECONDS } },
  ],
  page_navigate: ['Loads another page.', { url: text }, ['url']],
} satisfies Record<string, [string, object, string[]?]>

type Traits = { idempotent: true } | { resumable: true }

export function pageTool<Input>(
  name: keyof typeof SPECS,
  traits: Traits,
  run: (input: Input, context: ToolContext) => unknown,
): Tool {
  const [description, properties, required = []] = SPECS[name] as [string, object, string[]?]
  const inputSchema = { type: 'object', properties, required } as JSONSchema
  const callback = async (given: unknown, context: ToolContext) => {
    const input = isObject(given) ? tidy(given) : given
    const problem = schemaProblem(inputSchema, input as JSONValue, 'input')
    if (problem) throw new Error(problem)
    return (await run(input as Input, context)) as JSONValue
  }
  // Each acts on the page that the one before has left.
  return Object.assign(new FunctionTool({ name, description, inputSchema, callback }), traits, { sequential: true })
}

/** Models also write null for what they leave out, a number for a text, one value for a list, and keys in any case. */
function tidy({ value, values = value, key, ...rest }: Record<string, unknown>): object {
  const asText = (each: unknown) => (typeof each === 'number' ? String(each) : each)
  const input = {
    ...rest,
    value: asText(value),
    values: values === undefined || values === null ? values : [values].flat().map(asText),
    key: KEYS.find((known) => known.toLowerCase() === String(key).toLowerCase()) ?? key,
  }
  return Object.fromEntries(Object.entries(input).filter(([, each]) => each !== undefined && each !== null))
}
