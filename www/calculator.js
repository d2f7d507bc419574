// A model wrote the expression, so it is parsed and never run as code.
import { add, divide, format, multiply, negate, parse, raise } from './fraction.js'

const MAX_LENGTH = 500
const TOKEN = /(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|\S/gi
const TYPOGRAPHIC = { '×': '*', '÷': '/', '−': '-' }

/** The value, as text, of an expression of numbers, `+ - * / ^` and parentheses. */
export function calculate(expression) {
  if (expression.length > MAX_LENGTH) throw new Error(`The expression is longer than ${MAX_LENGTH} characters.`)
  const tokens = (expression.match(TOKEN) ?? []).map((token) => TYPOGRAPHIC[token] ?? token)
  const take = (symbol) => tokens[0] === symbol && tokens.shift()
  const unexpected = () => new Error(tokens[0] ? `Unexpected "${tokens[0]}".` : 'The expression ends too soon.')

  function sum() {
    let value = product()
    while (true) {
      if (take('+')) value = add(value, product())
      else if (take('-')) value = add(value, negate(product()))
      else return value
    }
  }

  function product() {
    let value = power()
    while (true) {
      if (take('*')) value = multiply(value, power())
      else if (take('/')) value = divide(value, power())
      else return value
    }
  }

  function power() {
    if (take('-')) return negate(power())
    const base = operand()
    return take('^') ? raise(base, power()) : base
  }

  function operand() {
    if (/\d/.test(tokens[0] ?? '')) return parse(tokens.shift())
    if (!take('(')) throw unexpected()
    const value = sum()
    if (!take(')')) throw unexpected()
    return value
  }

  const value = sum()
  if (tokens.length > 0) throw unexpected()
  return format(value)
}
