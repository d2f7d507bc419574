// Numbers as characters that need no escape in a string or a script tag.

export const DIGITS = Array.from({ length: 0x5f }, (_, n) => String.fromCharCode(0x20 + n)).filter(
  (character) => !'"\'`\\$<'.includes(character),
)

/**
 * The streams, in their order in a text, and how many of the digits end a number in each. The other digits go before those,
 * so more of them makes large numbers shorter, and fewer leaves more numbers with one character. `plain` is all but the code.
 */
export const FINAL_DIGITS = {
  plain: 86,
  forms: 82,
  locals: 80,
  labels: 80,
  offsets: 72,
  constants: 72,
  lengths: 80,
  bytes: 80,
  addresses: 24,
  callees: 48,
}

export function spell(number, stream) {
  const [finals, others] = [FINAL_DIGITS[stream], DIGITS.length - FINAL_DIGITS[stream]]
  let text = DIGITS[number % finals]
  for (let rest = Math.floor(number / finals); rest > 0; rest = Math.floor((rest - 1) / others)) {
    text = DIGITS[finals + ((rest - 1) % others)] + text
  }
  return text
}
