// Exact arithmetic on fractions `[top, bottom]` of BigInts. In floating point, 0.1 + 0.2 - 0.3 is not 0.

const MAX_DIGITS = 300
const LIMIT = 10n ** BigInt(MAX_DIGITS)
/** Even 2 is over the limit at this power. */
const MAX_EXPONENT = 1000n
const EXACT_PLACES = 30

const size = (n) => (n < 0n ? -n : n)
const gcd = (a, b) => (b === 0n ? a : gcd(b, a % b))
const tooLong = () => new Error(`A number would have more than ${MAX_DIGITS} digits.`)

function reduced(top, bottom) {
  if (bottom === 0n) throw new Error('That divides by zero, so the result is not a finite number.')
  if (size(top) >= LIMIT || size(bottom) >= LIMIT) throw tooLong()
  const divisor = gcd(size(top), size(bottom)) * (bottom < 0n ? -1n : 1n)
  return [top / divisor, bottom / divisor]
}

export const negate = ([a, b]) => [-a, b]
export const add = ([a, b], [c, d]) => reduced(a * d + c * b, b * d)
export const multiply = ([a, b], [c, d]) => reduced(a * c, b * d)
export const divide = ([a, b], [c, d]) => reduced(a * d, b * c)

export function raise([a, b], [exponent, bottom]) {
  if (bottom !== 1n) throw new Error('Only whole powers can be worked out exactly.')
  if (a === 0n && exponent === 0n) throw new Error('0^0 has no agreed value.')
  if (size(exponent) > MAX_EXPONENT) throw tooLong()
  return exponent < 0n ? reduced(b ** -exponent, a ** -exponent) : reduced(a ** exponent, b ** exponent)
}

/** From a numeral such as `1.5` or `2e-3`. */
export function parse(numeral) {
  const [digits, exponent = 0] = numeral.split(/e/i)
  const [whole, decimals = ''] = digits.split('.')
  return multiply([BigInt(whole + decimals), 1n], raise([10n, 1n], [BigInt(exponent) - BigInt(decimals.length), 1n]))
}

/** As a decimal, which begins with "about" if it had to be rounded. */
export function format([top, bottom]) {
  const scaled = size(top) * 10n ** BigInt(EXACT_PLACES)
  if (scaled % bottom !== 0n) return `about ${(Number(top) / Number(bottom)).toPrecision(12)}`
  const digits = String(scaled / bottom).padStart(EXACT_PLACES + 1, '0')
  const decimal = `${digits.slice(0, -EXACT_PLACES)}.${digits.slice(-EXACT_PLACES)}`.replace(/\.?0*$/, '')
  return top < 0n ? `-${decimal}` : decimal
}
