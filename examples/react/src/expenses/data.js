// The app's own data. A real one would keep it on a server.
import { useEffect, useState } from 'react'

export const CATEGORIES = ['None', 'Travel', 'Lodging', 'Meals', 'Office']

const SAMPLE = [
  { id: 1, merchant: 'Atlantic Air', category: 'Travel', amount: 612.4 },
  { id: 2, merchant: 'Hotel Miradouro', category: 'None', amount: 438 },
  { id: 3, merchant: 'Airport Taxi', category: 'None', amount: 31.5 },
  { id: 4, merchant: 'Café Central', category: 'Meals', amount: 18.2, paid: 18.2 },
  { id: 5, merchant: 'Harbour Bistro', category: 'None', amount: 96 },
  { id: 6, merchant: 'Print Shop', category: 'None', amount: 54.9 },
]

export function useExpenses() {
  const [rows, setRows] = useState(() => JSON.parse(localStorage.getItem('expenses')) ?? SAMPLE)
  useEffect(() => localStorage.setItem('expenses', JSON.stringify(rows)), [rows])
  return {
    rows,
    change: (id, fields) => setRows((all) => all.map((row) => (row.id === id ? { ...row, ...fields } : row))),
    add: (added) =>
      setRows((all) => [...all, ...added.map((row, n) => ({ id: all.length + n + 1, category: 'None', ...row }))]),
  }
}

export const sum = (rows) => rows.reduce((total, { amount }) => total + amount, 0)

export const dollars = new Intl.NumberFormat('en-US', { style: 'currency', currency: 'USD' }).format
