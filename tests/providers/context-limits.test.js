import assert from 'node:assert/strict'
import { readFile } from 'node:fs/promises'
import { test } from 'node:test'
import { stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

const KNOWN_TO_STRANDS = {
  anthropic: `claude-3-haiku-20240307 claude-3-7-sonnet-20250219 claude-sonnet-4-20250514 claude-opus-4-20250514
    claude-opus-4-1 claude-haiku-4-5-20251001 claude-sonnet-4-5 claude-opus-4-5 claude-sonnet-4-6 claude-opus-4-6
    claude-opus-4-7-20260416 claude-opus-4-8 claude-sonnet-5 claude-opus-5 claude-fable-5`,
  bedrock: `anthropic.claude-3-5-sonnet-20241022-v2:0 us.anthropic.claude-sonnet-4-5-20250929-v1:0
    eu.anthropic.claude-sonnet-4-20250514-v1:0 global.anthropic.claude-sonnet-4-6 anthropic.claude-opus-4-6-v1
    anthropic.claude-mythos-preview amazon.nova-micro-v1:0 us.amazon.nova-lite-v1:0 amazon.nova-pro-v1:0
    amazon.nova-premier-v1:0 amazon.nova-2-lite-v1:0 amazon.nova-2-pro-preview-20251202-v1:0`,
  responses: `gpt-4-turbo gpt-4o gpt-4o-mini gpt-4.1 gpt-4.1-nano o1 o3 o3-mini o3-pro o4-mini gpt-5 gpt-5-mini gpt-5-pro
    gpt-5.1 gpt-5.2 gpt-5.2-pro gpt-5.4 gpt-5.4-mini gpt-5.4-nano gpt-5.4-pro gpt-5.5 gpt-5.6-luna gpt-6-astra`,
  google: `gemini-2.0-flash gemini-2.5-pro gemini-2.5-flash-lite gemini-3-pro-preview gemini-3.1-flash-lite-preview
    gemini-3.6-flash`,
}

async function limit(sdk, name, modelId, options) {
  const protocol = PROTOCOLS[name]
  return (await protocol[sdk]({ fetch: stubFetch(protocol), modelId, ...options })).getConfig().contextWindowLimit
}

for (const [name, ids] of Object.entries(KNOWN_TO_STRANDS)) {
  test(`${name}: a model has the context window that Strands gives it`, async () => {
    for (const id of ids.split(/\s+/)) {
      const expected = await limit('strands', name, id)
      assert.ok(expected > 0, id)
      assert.equal(await limit('belay', name, id), expected, id)
    }
  })
}

test("a dated release, or a gateway's name for a model, has that model's window", async () => {
  assert.equal(await limit('belay', 'chat', 'gpt-5-pro-2025-10-06'), 128_000)
  assert.equal(await limit('belay', 'chat', 'openai/o3'), 200_000)
  assert.equal(await limit('belay', 'anthropic', 'claude-sonnet-4-5@20250929'), 200_000)
})

test('models that are newer than Strands have the windows that their makers give', async () => {
  for (const [ids, tokens] of [
    ['gpt-6-sol gpt-6-luna gpt-6.1-sol gpt-6.1-terra gpt-6.2-sol gpt-6.2-astra gpt-6.3-astra', 1_050_000],
    ['gemini-3.8-flash gemini-4-argon gemini-flash-latest', 1_048_576],
    ['claude-haiku-5-5 anthropic/claude-sonnet-4.6', 1_000_000],
  ]) {
    for (const id of ids.split(' ')) assert.equal(await limit('belay', 'chat', id), tokens, id)
  }
})

test("each provider's default model has a window, and is the one that its page names", async () => {
  for (const [name, page] of Object.entries({
    anthropic: 'anthropic',
    bedrock: 'bedrock',
    google: 'google',
    chat: 'openai',
  })) {
    const model = await PROTOCOLS[name].belay({ fetch: stubFetch(PROTOCOLS[name]), modelId: undefined })
    const { modelId, contextWindowLimit } = model.getConfig()
    assert.ok(contextWindowLimit > 0, modelId)
    const docs = await readFile(new URL(`../../docs/providers/${page}.md`, import.meta.url), 'utf8')
    assert.equal(docs.match(/^\| `modelId` +\| `(.+?)`/m)[1], modelId)
  }
})

test('no window is guessed for a model that only resembles a known one', async () => {
  for (const id of ['llama3', 'gpt-4', 'o1-mini', 'marco-o1', 'gpt-5-chat-latest', 'gemini-2.5-flash-image']) {
    assert.equal(await limit('belay', 'chat', id), undefined, id)
  }
})

test('a window that is given wins', async () => {
  assert.equal(await limit('belay', 'chat', 'gpt-4o', { contextWindowLimit: 5000 }), 5000)
})
