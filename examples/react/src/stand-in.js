// A script in place of a model, so that the example needs no key. It knows the suggestions, and CSV files.
import { ScriptedModel } from 'belay-agents/testing'
import { dollars, sum } from './expenses/data.js'

const HELP =
  'I am a script, not a model. Ask me to categorise, chart or reimburse, or attach a CSV file of merchant,amount.'
const KINDS = { Travel: /air|rail|taxi|cab/i, Lodging: /hotel|inn/i, Meals: /caf|bistro|sushi|pizz|deli/i }

export const standIn = new ScriptedModel({ replies: reply, delayMs: 40 })

function reply({ messages, toolSpecs }) {
  const { content } = messages.at(-1)
  const find = (type) => content.find((block) => block.type === type)
  const words = find('textBlock')?.text ?? ''
  if (toolSpecs[0].name === 'strands_structured_output') return call(toolSpecs[0].name, report(JSON.parse(words)))
  if (find('toolResultBlock')) return comment(find('toolResultBlock'))
  if (find('imageBlock')) return 'A real model would read this picture. I can only read CSV files.'
  if (find('documentBlock')) return addFrom(find('documentBlock'))

  // The context ends the request, with a line for each value.
  const told = (name) => JSON.parse(content.at(-1).text.match(`\n"${name}": (.*)`)[1])
  const rows = told('The expenses')
  if (/categori[sz]e/i.test(words)) {
    const changes = rows
      .filter(({ category }) => category === 'None')
      .map(({ id, merchant }) => ({ id, category: kindOf(merchant) }))
    return changes[0] ? call('categorise', { changes }) : 'Every expense has a category already.'
  }
  if (/reimburse/i.test(words)) {
    const selected = told('The ids of the selected expenses')
    const owed = rows.filter(({ paid }) => paid === undefined)
    const row = owed.find(({ id }) => selected.includes(id)) ?? owed.sort((a, b) => b.amount - a.amount)[0]
    return row ? call('reimburse', { id: row.id, amount: row.amount }) : 'Everything has been paid.'
  }
  return /chart|spend/i.test(words) ? call('chart_spending') : HELP
}

const call = (name, input = {}) => ({ toolCalls: [{ name, input }] })

const kindOf = (merchant) => Object.keys(KINDS).find((kind) => KINDS[kind].test(merchant)) ?? 'Office'

function comment({ status, content: [first] }) {
  if (status === 'error') return 'That did not go ahead, so I have changed nothing more.'
  return first.text ?? 'That is where the money went, largest first.'
}

function addFrom({ name, source }) {
  const lines = new TextDecoder().decode(source.bytes).matchAll(/^([^,;\n]+)[,;] *(\d+(?:\.\d+)?)\s*$/gm)
  const expenses = [...lines].map(([, merchant, amount]) => ({ merchant, amount: Number(amount) }))
  return expenses[0] ? call('add_expenses', { expenses }) : `I found no lines of merchant,amount in ${name}.`
}

function report(rows) {
  const owed = rows.filter(({ paid }) => paid === undefined)
  return {
    title: 'Expenses of the Lisbon trip',
    summary: `There are ${rows.length} expenses, of ${dollars(sum(rows))} in all. Of that, ${dollars(sum(owed))} is still to be paid back.`,
    remarks: rows
      .filter(({ amount }) => amount > 300)
      .map(({ merchant }) => `${merchant} is over $300, and needs a receipt.`),
  }
}
