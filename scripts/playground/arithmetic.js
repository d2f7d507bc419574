// Finds the sums in a prompt. It takes a clause whole or not at all, since a piece of a sum has another value.

const CLAUSE_END = /[?;]\s+|,?\s+and\s+(?=(?:what|how|tell)\b)/i
const LEAD_IN =
  /^(?:(?:hi|hello|ok|now|also|and|then|please|can you|tell me|what is|what['’]?s|how much is|calculate|compute|work out)[,:]?\s+)*/i
const TAIL = /(?:,? please)?[\s?=]*\.?$/i
const GROUPED = /(?<![\d.,])[1-9]\d{0,2}(?:,\d{3})+(?![\d,])/g
const PERCENT_OF = /^([\d.]+) ?(?:%|percent) of ([\d.]+)$/i
const WORDS = [
  [/ plus /gi, ' + '],
  [/ minus /gi, ' - '],
  [/ (?:times|multiplied by|x) /gi, ' * '],
  [/ divided by /gi, ' / '],
  [/ to the power of |\*\*/gi, '^'],
]
const EXPRESSION = /^[-+*/^×÷−()\d. ]+$/
const OPERATION = /[\d)] ?[-+*/^×÷−]/
/** Dates and phone numbers: `3/4/2030`, `2030-03`, `555-0100`. */
const NOT_A_SUM = /\d([-/.])\d\d?\1\d|\d{3}-\d{3}-\d{4}|(?<![\d.])0\d/

/** The expressions that a prompt asks for, or undefined if it has a figure that is not plainly part of one. */
export function expressionsIn(prompt) {
  const clauses = prompt.trim().replace(/\s+/g, ' ').split(CLAUSE_END)
  const expressions = clauses.filter((clause) => /\p{N}/u.test(clause)).map(expressionOf)
  return expressions.includes(undefined) ? undefined : expressions
}

function expressionOf(clause) {
  const bare = clause.replaceAll('`', '').replace(LEAD_IN, '').replace(TAIL, '')
  if (NOT_A_SUM.test(bare.replace(GROUPED, '1'))) return undefined
  const figures = bare.replace(GROUPED, (number) => number.replaceAll(',', '')).replace(PERCENT_OF, '$1 / 100 * $2')
  const expression = WORDS.reduce((text, [word, sign]) => text.replace(word, sign), figures)
  return EXPRESSION.test(expression) && OPERATION.test(expression) ? expression : undefined
}
