import { useAgentContext } from 'belay-agents/react'
import { useState } from 'react'
import { CATEGORIES, dollars, sum, useExpenses } from './data.js'
import { Report } from './Report.jsx'
import { useExpenseTools } from './tools.jsx'

export function Expenses() {
  const expenses = useExpenses()
  const { rows, change, add } = expenses
  const [selected, setSelected] = useState([])
  const toggle = (id) => setSelected(selected.includes(id) ? selected.filter((each) => each !== id) : [...selected, id])

  useAgentContext('The expenses', rows)
  useAgentContext('The ids of the selected expenses', selected)
  useExpenseTools(expenses)

  return (
    <main>
      <header>
        <h1>Expenses</h1>
        <button type="button" onClick={() => add([{ merchant: '', amount: 0 }])}>
          Add a row
        </button>
      </header>
      <table>
        <thead>
          <tr>
            <td />
            <th>Merchant</th>
            <th>Category</th>
            <th>Amount</th>
            <th>Paid</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ id, merchant, category, amount, paid }) => (
            <tr key={id}>
              <td>
                <input
                  type="checkbox"
                  aria-label={`Select row ${id}`}
                  checked={selected.includes(id)}
                  onChange={() => toggle(id)}
                />
              </td>
              <td>
                <input
                  aria-label={`Merchant ${id}`}
                  value={merchant}
                  onChange={({ target }) => change(id, { merchant: target.value })}
                />
              </td>
              <td>
                <select
                  aria-label={`Category ${id}`}
                  className={category}
                  value={category}
                  onChange={({ target }) => change(id, { category: target.value })}
                >
                  {CATEGORIES.map((name) => (
                    <option key={name}>{name}</option>
                  ))}
                </select>
              </td>
              <td>
                <input
                  type="number"
                  step="0.01"
                  aria-label={`Amount ${id}`}
                  defaultValue={amount.toFixed(2)}
                  onChange={({ target }) => change(id, { amount: Number(target.value) })}
                />
              </td>
              <td className="paid">{paid !== undefined && dollars(paid)}</td>
            </tr>
          ))}
        </tbody>
        <tfoot>
          <tr>
            <td />
            <th colSpan={2}>Total</th>
            <td>{dollars(sum(rows))}</td>
            <td />
          </tr>
        </tfoot>
      </table>
      <Report rows={rows} />
    </main>
  )
}
