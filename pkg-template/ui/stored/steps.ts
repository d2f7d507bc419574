// The files of a stored transcript. docs/stored-formats.md describes them.
import { describe } from '../../base/options.js'
import { opening } from '../../session/records.js'

export const FORMAT_VERSION = 1

/** A file is named by the number of its last step, and holds the changes of all steps since `from`. */
export interface StepFile {
  version: number
  /** The same in all files of one transcript, and new if the conversation is deleted and begun again. */
  transcript: string
  from: number
  changes: object[]
}

export interface ReadFile extends StepFile {
  key: string
  step: number
  size: number
}

export function keyOf(folder: string, step: number): string {
  return `${folder}${String(step).padStart(8, '0')}.json`
}

/** NaN for a key that is no step's. */
export function stepOf(key: string): number {
  return Number(key.match(/\/(\d+)\.json$/)?.[1])
}

/** The files that hold the steps from `first` to `last`, oldest first. Any other has been folded into one of these. */
export function chain(folder: string, texts: Map<string, string | undefined>, first: number, last: number): ReadFile[] {
  const files: ReadFile[] = []
  for (let step = last; step >= first; step = (files.at(-1) as ReadFile).from - 1) {
    const key = keyOf(folder, step)
    files.push(opening(`"${key}"`, () => parse(key, step, texts.get(key))))
  }
  return files.reverse()
}

function parse(key: string, step: number, text: string | undefined): ReadFile {
  if (text === undefined) throw new Error('it is missing from the transcript')
  const file: StepFile = JSON.parse(text)
  const version = file?.version
  if (version !== FORMAT_VERSION) {
    const found = version > FORMAT_VERSION ? 'a newer version of Belay wrote it, in format' : 'its format is'
    throw new Error(`${found} ${describe(version)}, and this one reads format ${FORMAT_VERSION}`)
  }
  if (!(file.from >= 0 && file.from <= step && Array.isArray(file.changes))) throw new Error('it is not a step')
  return { ...file, key, step, size: text.length }
}
