'use client'
import { useEffect, useState } from 'react'
import { listTools } from './list.js'

export default function Page() {
  const [outcome, setOutcome] = useState()
  useEffect(() => {
    listTools(new URLSearchParams(location.search).get('mcp')).then(setOutcome)
  }, [])
  return outcome && <output>{outcome}</output>
}
