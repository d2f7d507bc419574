// Some providers, such as Bedrock's, add their key where we cannot see it. It is then known only by its shape.
import { isObject } from '../../base/options.js'

/** Addresses, which are long and have digits too, up to any query. And JSON's escapes for white space. */
const NO_KEY = /\b(arn:|\w+:\/\/)[^\s"?]*|\\[nrt]/g

const LONG_WORD = /[\w+/-]{16,}=*/g

/** A web page has any number of them, and each costs a search of the whole request. */
const MOST_WORDS = 64

export function showsKey(headers: object): boolean {
  return Object.keys(headers).some((name) => /auth|key/i.test(name))
}

/** The words of an error that may be a key: long, of letters and digits, and not in any of the `harmless` texts. */
export function suspectedKeys(thrown: unknown, harmless: string[]): string[] {
  const said = wordsOf(thrown).replaceAll('\\/', '/').replace(NO_KEY, ' ')
  const words = [...new Set(said.match(LONG_WORD))].filter((word) => /\d/.test(word) && /[a-z]/i.test(word))
  return words.slice(0, MOST_WORDS).filter((word) => !harmless.some((text) => text.includes(word)))
}

/** What a server or a `fetch` said, in an error and its causes. */
function wordsOf(thrown: unknown): string {
  const texts: unknown[] = []
  const errors = new Set([thrown])
  for (const error of errors) {
    if (!isObject(error)) {
      texts.push(error)
      continue
    }
    const headers = Object.entries(error.responseHeaders ?? {}).filter(([name]) => !/id$/i.test(name))
    texts.push(error.message, error.responseBody, error.text, ...headers.map(([, value]) => value))
    for (const inner of [error.cause, error.error, error.errors].flat()) errors.add(inner)
  }
  return texts.filter((text) => typeof text === 'string').join(' ')
}
