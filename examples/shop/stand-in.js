// A script in place of a model, so that the example needs no key. Like a model, it knows only what the tools tell it.

export function standIn({ messages }) {
  const prompt = messages.findLast(({ role, content }) => role === 'user' && content[0].text).content[0].text
  const results = messages.at(-1).content.flatMap(({ content = [] }) => content.map(({ text }) => text))
  return nextStep(prompt, results.join('\n'))
}

/** `seen` is the text of the last calls' results. */
export function nextStep(prompt, seen) {
  const [, item, name, town] = /(\w+) for (.+) in ([^.!]+)/i.exec(prompt) ?? []
  const call = (tool, input = {}) => ({ name: `page_${tool}`, input })
  const ref = (label) => new RegExp(`"${label}".*?\\[ref=(\\w+)`, 'i').exec(seen)?.[1]

  if (!item) return { text: 'I am only a script. Try "Order a rope for Ada in Bergen".' }
  if (seen.includes('DENIED')) return { text: 'I have not placed the order.' }
  if (seen.includes('outcome is unknown')) return { text: 'I was interrupted. Please check whether that went through.' }
  if (!seen.includes('Page: ')) return { toolCalls: [call('read')] }

  if (seen.startsWith('Done') && seen.includes('Page: Receipt')) {
    const receipt = /Order \d+:[^.]*/.exec(seen)
    return { text: receipt ? `Your receipt says: ${receipt}.` : 'It is ordered, but I cannot read the receipt.' }
  }
  if (seen.includes('Page: Order') && new RegExp(`"Item".*${item}`, 'i').test(seen)) {
    const toolCalls = [
      call('fill', { ref: ref('Name'), value: name }),
      call('fill', { ref: ref('Town'), value: town }),
      call('select', { ref: ref('Delivery'), values: ['Express'] }),
      call('click', { ref: ref('Place order') }),
    ]
    return { text: 'I will fill in the form.', toolCalls }
  }
  const link = ref(item) ?? ref('Back to the catalogue')
  return link ? { toolCalls: [call('click', { ref: link })] } : { text: `The catalogue has no ${item}.` }
}
