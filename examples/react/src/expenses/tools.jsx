// What the copilot can do with the table, and how each call is drawn in the chat.
import { useTool } from 'belay-agents/react'
import { useState } from 'react'
import { z } from 'zod'
import { Card } from '../chat/Card.jsx'
import { CATEGORIES, dollars, sum } from './data.js'

export function useExpenseTools({ rows, change, add }) {
  const rowOf = (id) => rows.find((row) => row.id === id)
  // A call for a row that is not there goes back to the model, and nobody is asked about it.
  const id = z.number().refine(rowOf, 'There is no such expense')

  useTool({
    name: 'add_expenses',
    description: 'Adds expenses to the table, such as those in a file or on a receipt.',
    inputSchema: z.object({ expenses: z.array(z.object({ merchant: z.string(), amount: z.number() })) }),
    callback: ({ expenses }) => {
      add(expenses)
      return `Added ${expenses.length} to the table.`
    },
    // The list grows as the model writes it, and the schema has not checked it yet.
    render: ({ status, input: { expenses } }) => (
      <Card title="Add expenses" status={status}>
        {Array.isArray(expenses) && <p>{expenses.map((each) => each?.merchant).join(', ')}</p>}
      </Card>
    ),
  })

  useTool({
    name: 'categorise',
    description: 'Sets the categories of expenses.',
    inputSchema: z.object({ changes: z.array(z.object({ id, category: z.enum(CATEGORIES) })) }),
    // So it is run again if a reload cuts it off.
    idempotent: true,
    async *callback({ changes }, { cancelSignal }) {
      for (const [index, { id, category }] of changes.entries()) {
        // In place of a request to your server.
        await new Promise((resolve) => setTimeout(resolve, 400))
        cancelSignal.throwIfAborted()
        change(id, { category })
        yield { done: index + 1, total: changes.length }
      }
      return `Categorised ${changes.length}.`
    },
    render: ({ status, progress }) => (
      <Card title="Categorise" status={status}>
        {progress && (
          <label className="bar">
            {progress.done} of {progress.total} <progress value={progress.done} max={progress.total} />
          </label>
        )}
      </Card>
    ),
  })

  useTool({
    name: 'chart_spending',
    description: 'Shows the user a chart of the spending in each category.',
    idempotent: true,
    callback: () =>
      CATEGORIES.map((category) => ({ category, total: sum(rows.filter((row) => row.category === category)) }))
        .filter(({ total }) => total > 0)
        .sort((first, second) => second.total - first.total),
    render: ({ status, output }) => (
      <Card title="Spending" status={status}>
        {output?.map(({ category, total }) => (
          <p key={category} className={`bar ${category}`}>
            {category} <i style={{ width: `${(100 * total) / output[0].total}%` }} /> <span>{dollars(total)}</span>
          </p>
        ))}
      </Card>
    ),
  })

  useTool({
    name: 'reimburse',
    description: 'Pays an expense back. The user is asked first, and may change the amount.',
    inputSchema: z.object({ id, amount: z.number().positive() }),
    needsApproval: true,
    callback: ({ id, amount }) => {
      change(id, { paid: amount })
      return `Paid back ${dollars(amount)} for ${rowOf(id).merchant}.`
    },
    render: (call) => (
      <Card title={`Reimburse ${rowOf(call.input.id)?.merchant ?? ''}`} status={call.status}>
        {call.approval ? <Approval {...call} /> : call.input.amount > 0 && <p>{dollars(call.input.amount)}</p>}
      </Card>
    ),
  })
}

function Approval({ input, approve, deny }) {
  const [problem, setProblem] = useState()

  function submit(event) {
    event.preventDefault()
    const amount = event.target.elements.amount.valueAsNumber
    // The tool's schema checks the edit. If it refuses, the question stays open.
    approve({ input: { ...input, amount } }).catch((error) => setProblem(error.issues?.[0].message ?? error.message))
  }

  return (
    <form className="approval" onSubmit={submit}>
      <label>
        Amount to pay <input name="amount" type="number" step="0.01" defaultValue={input.amount} required />
      </label>
      <button type="submit" className="primary">
        Approve
      </button>
      <button type="button" onClick={deny}>
        Deny
      </button>
      {problem && <p role="alert">{problem}</p>}
    </form>
  )
}
