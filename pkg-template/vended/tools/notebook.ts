import * as is from '../../base/options.js'
import type { InvokableTool } from '../../contract/tool.js'
import { objectOf, schemaOf } from '../../tools/shape.js'
import { ZodTool } from '../../tools/zod-tool.js'
import { type Naming, namingRules } from './naming.js'

export interface MakeNotebookOptions extends Naming {
  /** The most that one notebook holds, as UTF-8. The default is 1 MiB. */
  maxNotebookSizeBytes?: number
}

/** What the tool keeps in `agent.appState`. */
export interface NotebookState {
  notebooks: Record<string, string>
}

export type NotebookInput =
  | { mode: 'create'; name?: string; newStr?: string }
  | { mode: 'list' }
  | { mode: 'read'; name?: string; readRange?: [number, number] }
  | { mode: 'write'; name?: string; newStr: string; oldStr?: string; insertLine?: string | number }
  | { mode: 'clear'; name?: string }

type Write = Extract<NotebookInput, { mode: 'write' }>

const DESCRIPTION =
  'Keeps named notes, such as plans and findings, for the rest of this conversation. "write" adds newStr at the end, ' +
  'or puts it in place of oldStr, or after insertLine. "create" replaces any notebook of that name.'

export function makeNotebook(options: MakeNotebookOptions = {}): InvokableTool<NotebookInput, string> {
  is.checkOptions('makeNotebook', options, { ...namingRules, maxNotebookSizeBytes: is.positiveInteger })
  const { name: toolName = 'notebook', description = DESCRIPTION, maxNotebookSizeBytes: limit = 2 ** 20 } = options
  return new ZodTool({
    name: toolName,
    description,
    inputSchema: inputSchema(),
    callback(input, context) {
      if (!context) throw new TypeError(`${toolName} keeps its notes in an agent, so call it through one`)
      const { appState } = context.agent
      const notebooks = new Map(Object.entries((appState.get('notebooks') ?? { default: '' }) as object))
      if (input.mode === 'list') return Array.from(notebooks, listed).join('\n') || 'There are no notebooks.'
      const { name = 'default' } = input
      const text = notebooks.get(name)
      if (text === undefined && input.mode !== 'create')
        throw new Error(`No notebook is called "${name}". Create it first`)
      if (input.mode === 'read') return read(name, text, input.readRange)

      const [changed, report] = change(name, text, input)
      const size = new TextEncoder().encode(changed).length
      if (size > limit) throw new Error(`Notebook '${name}' would have ${size} bytes, and may have only ${limit}`)
      appState.set('notebooks', Object.fromEntries(notebooks.set(name, changed)))
      return report
    },
  })
}

function inputSchema() {
  const shape = objectOf(
    {
      mode: { type: 'string', enum: ['create', 'list', 'read', 'write', 'clear'] },
      name: { type: 'string', description: 'The default is "default".' },
      newStr: { type: 'string', description: 'The text to write, or to begin with.' },
      readRange: {
        type: 'array',
        items: { type: 'number' },
        description: 'The first and the last line to read. 1 is the first of all, and -1 the last.',
      },
      oldStr: { type: 'string', description: 'The text to replace, where it first occurs.' },
      insertLine: {
        type: ['string', 'number'],
        description: 'The line to insert after: its number, or text that it has. 0 is the top, and -1 the end.',
      },
    },
    'mode',
  )
  return schemaOf<NotebookInput>(shape, (input) => {
    if (input.mode === 'read') return !!input.readRange && input.readRange.length !== 2 && 'readRange takes two numbers'
    if (input.mode !== 'write') return false
    const hasBoth = input.oldStr !== undefined && input.insertLine !== undefined
    return (input.newStr === undefined || hasBoth) && 'A write takes newStr, and at most one of oldStr and insertLine'
  })
}

function listed([name, text]: [string, string]): string {
  return `"${name}" (${text ? `lines: ${text.split('\n').length}` : 'blank'})`
}

function read(name: string, text: string, range: [number, number] | undefined): string {
  if (!range) return text || `Nothing is written in "${name}" yet.`
  const lines = text.split('\n')
  const numberOf = (line: number) => (line < 0 ? lines.length + 1 + line : line)
  const shown = lines
    .map((line, index) => `${index + 1}: ${line}`)
    .filter((_, index) => index + 1 >= numberOf(range[0]) && index + 1 <= numberOf(range[1]))
  return shown.join('\n') || `Nothing lies from line ${range[0]} to ${range[1]}. The last is ${lines.length}.`
}

/** Gives the new text, and what the model is told. */
function change(
  name: string,
  text: string,
  input: Exclude<NotebookInput, { mode: 'list' | 'read' }>,
): [string, string] {
  if (input.mode === 'write') return write(name, text, input)
  if (input.mode === 'clear') return ['', `"${name}" is now blank.`]
  return [input.newStr ?? '', `"${name}" is ready.`]
}

function write(name: string, text: string, { newStr, oldStr, insertLine }: Write): [string, string] {
  if (oldStr !== undefined) {
    if (!text.includes(oldStr)) throw new Error(`"${name}" does not have the text of oldStr`)
    return [text.replace(oldStr, () => newStr), `The first match in "${name}" is replaced.`]
  }
  if (insertLine === undefined) {
    if (!newStr) return [text, `newStr is empty, so "${name}" is as it was.`]
    return [text + (text && !text.endsWith('\n') ? '\n' : '') + newStr, `It is now at the end of "${name}".`]
  }
  const lines = text.split('\n')
  const after = lineNumber(name, lines, insertLine)
  lines.splice(after, 0, newStr)
  return [lines.join('\n'), `It now begins at line ${after + 1} of "${name}".`]
}

function lineNumber(name: string, lines: string[], place: string | number): number {
  if (typeof place === 'string') {
    const found = lines.findIndex((line) => line.includes(place)) + 1
    if (!found) throw new Error(`No line of "${name}" has the text of insertLine`)
    return found
  }
  const number = place < 0 ? lines.length + 1 + place : place
  if (!Number.isInteger(number) || number < 0 || number > lines.length) {
    throw new Error(`"${name}" has no line ${place}. Its last is ${lines.length}`)
  }
  return number
}

/** Notes that the model keeps in `agent.appState`, and so in the session. */
export const notebook = /* @__PURE__ */ makeNotebook()
