import assert from 'node:assert/strict'
import { after, before, test } from 'node:test'
import { startBrowser } from '../../test-support/browser.js'
import { bundle, openSite } from './site.js'

let browser
before(async () => {
  browser = await startBrowser()
})
after(() => browser?.close())

const open = (t, html, routes) =>
  openSite(t, browser, { '/': html, ...routes }, '{ needsApproval: false, exclude: ".private" }')

test('fills, chooses, ticks and submits a plain form, in the order of the calls', async (t) => {
  const { turn, call, page } = await open(
    t,
    `<form onsubmit="event.preventDefault(); setTimeout(() => out.append('Sent ' + new URLSearchParams(new FormData(this))), 60)">
      <label>Town <input name="town" required></label> <label>Count <input name="action" type="number"></label>
      <label>Size <select name="size"><option>Small<option value="l">Very large</select></label>
      <label><input type="checkbox" name="gift"> Gift</label> <button>Send</button></form>
    <div contenteditable role="textbox" aria-label="Note">Old</div><p id="out"></p>`,
  )
  assert.match(await call('click', { on: 'Send' }), /^error: .*does not accept the textbox "Town"/)
  const results = await turn(
    ['fill', { on: 'Town', value: 'Oslo' }],
    ['fill', { on: 'Count', value: 2 }],
    ['select', { on: 'Size', value: ' very LARGE' }],
    ['click', { on: 'Gift' }],
    ['fill', { on: 'Note', value: '<b>New</b>' }],
    ['press', { on: 'Town', key: 'enter' }],
  )
  assert.doesNotMatch(results, /error/)
  assert.match(
    results,
    /Press Enter on the textbox "Town", which submits its form.*Sent town=Oslo&action=2&size=l&gift=on/s,
  )
  assert.equal(await page.getByLabel('Note').innerText(), '<b>New</b>')
})

test("works React's and Vue's controlled inputs", async (t) => {
  const app = await bundle(`
    import { createElement as e, useState } from 'react'
    import { createRoot } from 'react-dom/client'
    import { createApp, h, reactive, vModelCheckbox, vModelSelect, vModelText, withDirectives } from 'vue'
    function Form() {
      const [state, set] = useState({ text: '', size: 'S', on: false })
      const bind = (key, from = 'value') =>
        ({ 'aria-label': 'React ' + key, [from]: state[key], onChange: ({ target }) => set({ ...state, [key]: target[from] }) })
      return e('div', null, e('input', bind('text')), e('select', bind('size'), e('option', null, 'S'), e('option', null, 'L')),
        e('input', { type: 'checkbox', ...bind('on', 'checked') }), e('output', null, Object.values(state).join()))
    }
    createRoot(document.querySelector('#react')).render(e(Form))
    const state = reactive({ text: '', size: 'S', on: false })
    const bound = (tag, key, directive, more, children) => withDirectives(
      h(tag, { 'aria-label': 'Vue ' + key, 'onUpdate:modelValue': (value) => (state[key] = value), ...more }, children),
      [[directive, state[key]]])
    createApp(() => [bound('input', 'text', vModelText), bound('select', 'size', vModelSelect, {}, [h('option', 'S'), h('option', 'L')]),
      bound('input', 'on', vModelCheckbox, { type: 'checkbox' }), h('output', Object.values(state).join())]).mount('#vue')`)
  const html = '<div id="react"></div><div id="vue"></div><script type="module" src="/app.js"></script>'
  const { turn, page } = await open(t, html, { '/app.js': app })
  await page.getByLabel('React text').waitFor()
  for (const kit of ['React', 'Vue']) {
    await turn(
      ['fill', { on: `${kit} text`, value: kit }],
      ['select', { on: `${kit} size`, values: ['L'] }],
      ['click', { on: `${kit} on` }],
    )
  }
  assert.deepEqual(await page.locator('output').allTextContents(), ['React,L,true', 'Vue,L,true'])
})

test('refuses what a person could not do, with the reason, and changes nothing', async (t) => {
  const { call, turn, ref, page } = await open(
    t,
    `<body onclick="window.clicked = true"><button id="gone">Gone</button><fieldset disabled><button>Off</button></fieldset>
    <p style="position: relative"><button>Under</button><span role="dialog" aria-label="Cookies" style="position: absolute; inset: -9px"></span></p>
    <input aria-label="Fixed" readonly value="a"><input aria-label="Day" type="date" value="2030-01-02"><input aria-label="Short" maxlength="9">
    <select aria-label="Size"><option>S<option disabled>M<option class="private">Hidden</select>`,
  )
  const gone = await ref('Gone')
  await page.evaluate(() => document.querySelector('#gone').remove())
  const cases = [
    [['click', { ref: gone }], /no longer on the page/],
    [['click', { on: 'Off' }], /disabled/],
    [['click', { on: 'Under' }], /covered by the dialog "Cookies"/],
    [['click', {}], /required/],
    [['fill', { on: 'Fixed', value: 'b' }], /read-only/],
    [['fill', { on: 'Day', value: 'tomorrow' }], /takes a date/],
    [['fill', { on: 'Short', value: 'far too long' }], /at most 9/],
    [['fill', { on: 'Size', value: 'S' }], /page_select/],
    [['select', { on: 'Size', values: ['M'] }], /no such option.*: "S"$/],
    [['press', { on: 'Short', key: 'F5' }], /Enter/],
    [['navigate', { url: 'http://' }], /URL/],
  ]
  const results = (await turn(...cases.map(([made]) => made))).split('\n\n')
  for (const [index, [, reason]] of cases.entries())
    assert.match(results[index], new RegExp(`^error: .*${reason.source}`))
  assert.equal(await page.getByLabel('Day').inputValue(), '2030-01-02')
  assert.equal(await page.evaluate(() => window.clicked), undefined)
  assert.match(await call('wait', { text: 'never', seconds: 0.1 }), /^error: .*does not show/)
})

test("acts in shadow roots and frames, far down the page, and under the agent's own panel", async (t) => {
  const { turn, call, page } = await open(
    t,
    `<div><template shadowrootmode="open"><button onclick="this.append(' hit')"><slot></slot></button></template>Slotted</div>
    <iframe srcdoc="<button onclick='this.append(1)'>Framed</button>"></iframe>
    <dialog id="box"><button>Inside</button></dialog>
    <p style="margin-top: 3000px"><button onclick="setTimeout(() => box.showModal(), 700)">Far</button></p>
    <aside data-belay-exclude style="position: fixed; inset: 0"></aside>`,
  )
  assert.match(await turn(['click', { on: 'Slotted' }], ['click', { on: 'Framed' }]), /Slotted hit.*Framed1/s)
  assert.match(await call('scroll', { direction: 'up' }), /no further/)
  await call('scroll', { direction: 'down' })
  assert.ok(await page.evaluate(() => scrollY > 0))
  assert.match(await turn(['click', { on: 'Far' }], ['wait', { text: ' INSIDE' }]), /^success.*^success/ms)
  await call('press', { on: 'Inside', key: 'Escape' })
  assert.equal(await page.evaluate(() => box.open), false)
})

test('no secret reaches the model, storage or a trace, even one that the model tries to type', async (t) => {
  const { call, stored, trace, traced, page } = await open(
    t,
    `<form onsubmit="event.preventDefault(); out.append('You typed ' + word.value)"><input type="hidden" name="t" value="hidden-token">
    <label>Password <input id="word" type="password"></label><p class="private">private-words</p><button>Go</button></form><p id="out"></p>`,
  )
  await trace()
  await page.getByLabel('Password').fill('typed-by-user')
  assert.match(await call('fill', { on: 'Password', value: 'typed-by-model' }), /^error: .*Ask the user/)
  assert.match(await call('click', { on: 'Go' }), /You typed/)
  assert.match(await call('wait', { text: 'typed-by', seconds: 0 }), /^error/)
  const sent = await page.evaluate(async () => {
    const { agent, model } = await ready
    return JSON.stringify([model.calls, agent.messages, sessionStorage])
  })
  const spans = await traced()
  assert.match(spans, /You typed/)
  assert.doesNotMatch(sent + spans + (await stored()), /typed-by-(user|model)|hidden-token|private-words/)
  assert.equal(await page.getByLabel('Password').inputValue(), 'typed-by-user')
})

test('a request has only the latest outline, and the changes since', async (t) => {
  const { call, page } = await open(
    t,
    '<h1>Lasting</h1><button onclick="this.after(`Step ` + ++this.value)">Next</button>',
  )
  for (const name of ['read', 'click', 'read', 'click']) await call(name, name === 'click' ? { on: 'Next' } : {})
  const [sent, kept] = await page.evaluate(async () => {
    const { agent, model } = await ready
    return [model.calls.at(-1).messages, agent.messages].map((messages) => JSON.stringify(messages))
  })
  const counts = (text) => [/Lasting/g, /What changed/g].map((pattern) => text.match(pattern).length)
  assert.deepEqual(
    [counts(sent), counts(kept)],
    [
      [1, 1],
      [2, 2],
    ],
  )
  assert.match(sent, /Step 2/)
})

test("reads and submits a form whose fields' names hide the form's own members", async (t) => {
  const names = `action attributes children click closest contains control disabled elements focus form hidden id labels
    length matches method name options remove reset role style submit target text title type value`.split(/\s+/)
  const { call } = await open(
    t,
    `<form aria-label="Stay" onsubmit="event.preventDefault(); out.append('Sent')">
      ${names.map((name) => `<input name="${name}" aria-label="The ${name}">`).join('')}<button>Send</button></form><p id="out"></p>`,
  )
  const outline = await call('read', {})
  for (const name of names) assert.match(outline, new RegExp(`textbox "The ${name}"`))
  assert.match(await call('click', { on: 'Send' }), /submits its form.*Sent/s)
})

test('chooses an option whose one value is given as 0, or is empty', async (t) => {
  const { call, page } = await open(
    t,
    '<select aria-label="Count"><option value="">None<option>0<option selected>1</select>',
  )
  for (const value of [0, '']) {
    assert.match(await call('select', { on: 'Count', values: value }), /^success/)
    assert.equal(await page.getByLabel('Count').inputValue(), String(value))
  }
})
