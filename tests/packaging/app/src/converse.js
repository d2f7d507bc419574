/** One tool round trip. The classes are passed in, because each host imports them in its own way. */
export async function converse({ Agent, OpenAIModel, tool }, baseURL) {
  const getTime = tool({
    name: 'get_time',
    description: 'The time in a city',
    inputSchema: { type: 'object', properties: { city: { type: 'string' } } },
    callback: ({ city }) => `10:42 in ${city}`,
  })
  const model = new OpenAIModel({ api: 'chat', modelId: 'test', apiKey: 'dummy', clientConfig: { baseURL } })
  return String(await new Agent({ model, tools: [getTime] }).invoke('What time is it in Paris?'))
}
