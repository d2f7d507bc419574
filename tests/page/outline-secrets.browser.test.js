import assert from 'node:assert/strict'
import { test } from 'node:test'
import { linesOf, pagesWithReader, read } from './outline-support.js'

const open = pagesWithReader()

/** All that a reader can be made to say of the page, before and after it is emptied. */
function everything(page) {
  return page.evaluate(() => {
    const elements = [...document.querySelectorAll('body *')]
    const said = [reader.read(), reader.text(), ...elements.map((element) => reader.describe(element).name)]
    const [full, children] = [reader.snapshot(), [...document.body.children]]
    document.body.replaceChildren()
    said.push(reader.changes(full))
    const empty = reader.snapshot()
    document.body.append(...children)
    return [...said, reader.changes(empty)].join('\n')
  })
}

// Each holds 737, which is too short to be masked as an echo, so only leaving it out passes.
const HOLDERS = {
  'a password': '<input id="x" type="password" value="737">',
  'a hidden input': '<input id="x" type="hidden" value="737">',
  'a card code': '<input id="x" autocomplete="cc-csc" value="737">',
  'a number': '<input id="x" type="number" name="cvv" value="737">',
  'a hidden one-time code': '<input id="x" hidden autocomplete="one-time-code" value="737">',
  'a select': '<select id="x" autocomplete="cc-exp-year"><option>737</select>',
  'a text area': '<textarea id="x" name="recovery_code">737</textarea>',
  'an editor': '<div id="x" contenteditable aria-label="Password">737</div>',
  'a field drawn as dots': '<input id="x" style="-webkit-text-security:disc" value="737">',
  'excluded text': '<span class="private"><b id="x">737</b></span>',
  'an excluded field': '<input id="x" class="private" value="737">',
}

for (const [name, holder] of Object.entries(HOLDERS)) {
  test(`${name} is in no value and no name`, async () => {
    const page = await open(
      `<button aria-labelledby="x">One</button><button aria-labelledby="wrap">Two</button><a href="/" aria-owns="x">Three</a>
      <button>Four <i aria-labelledby="x"></i></button><input type="checkbox" id="c">
      <h2><label id="wrap" for="c">Five ${holder}</label></h2>`,
      { exclude: '.private' },
    )
    for (const labelledBy of ['', 'x', 'wrap']) {
      await page.evaluate((ids) => document.getElementById('x').setAttribute('aria-labelledby', ids), labelledBy)
      const said = await everything(page)
      assert.match(said, /Five/)
      assert.doesNotMatch(said.replace(/e\d{7,}|:\d{4,5}\//g, ''), /737/)
    }
  })
}

test('a secret field says that it is one, and whether it is filled', async () => {
  const page = await open(
    `<label>Password <input type="password" value="a"></label><p>CVC <input></p><label>Town <input value="Ely"></label>`,
  )
  assert.deepEqual(linesOf(await read(page)), [
    '- textbox "Password" [secret] [filled] [ref]',
    '- paragraph: CVC',
    '  - textbox [secret] [ref]',
    '- textbox "Town" [ref]: Ely',
  ])
})

test('a password stays secret once it is revealed, even before the first reading', async () => {
  const page = await open(
    '<input id="a" type="password" value="one"><div><template shadowrootmode="open"><input id="b" type="password"></template></div><input id="c" type="password">',
  )
  await page.fill('#b', 'two')
  await page.fill('#c', 'swapped horse')
  await page.locator('#b').evaluate((field) => (field.type = 'text'))
  const text = await page.evaluate(() => {
    document.getElementById('c').outerHTML = '<input value="swapped horse">'
    document.getElementById('a').type = 'text'
    return reader.read()
  })
  assert.deepEqual(linesOf(text), [
    '- textbox [secret] [filled] [ref]',
    '- textbox [secret] [filled] [ref]',
    '- textbox [ref]: [secret]',
  ])
})

test('what the page repeats of a secret is masked: in text, names, the title, the address and messages', async () => {
  const secrets = [
    'c0rrect hörse?&',
    'first-value',
    '9f86d081884c7d659a2feaa0',
    'GB29 NWBK 6016',
    'Ann Private',
    '482913',
    '4242 4242 4242 4242',
  ]
  const boxes = [...'482913'].map((digit) => `<input maxlength="1" value="${digit}">`).join('')
  const page = await open(
    `<div hidden><input type="password" value="first-value"></div><input type="hidden" name="s" value="${secrets[2]}">
    <p class="private">${secrets[3]}</p><div class="private"><input value="${secrets[4]}"></div><div>${boxes}</div><section></section>`,
    { exclude: '.private', root: 'section' },
  )
  for (const secret of secrets) {
    const said = await page.evaluate(
      ([secret, password]) => {
        document.querySelector('input').value = password
        const before = reader.snapshot()
        const halves = `<b>${secret.slice(0, 4)}</b>${secret.slice(4)}`
        document.querySelector('section').innerHTML =
          `<p>Is ${halves}</p><button title="${secret}"></button><input value="${secret}">`
        document.title = `Hello ${secret}`
        history.replaceState(null, '', `/a/${encodeURIComponent(secret)}?q=${secret}#${secret}`)
        return [
          reader.read().replace(location.origin, ''),
          reader.text(),
          reader.mask(`Bad: ${secret}`),
          reader.changes(before),
        ]
      },
      [secret, secrets[0]],
    )
    assert.deepEqual(said[0].replace(/ \[ref=e\d+\]/g, '').split('\n'), [
      'Page: Hello [secret]',
      'URL: /a/[secret]?…#…',
      '- paragraph: Is [secret]',
      '- button "[secret]"',
      '- textbox: [secret]',
    ])
    assert.equal(said[2], 'Bad: [secret]')
    assert.ok(!said.join().includes(secret.slice(4)), secret)
  }
  assert.equal(await page.evaluate(() => reader.address('https://ann:pw@shop.test/a?key=1')), 'https://shop.test/a?…')
})

test('a secret is still masked after its form has gone', async () => {
  const page = await open('<label>Passphrase <input></label>')
  await page.fill('input', 'open sesame')
  await page.evaluate(() => (document.body.innerHTML = '<p>You chose open sesame.</p>'))
  assert.deepEqual(linesOf(await read(page)), ['- paragraph: You chose [secret].'])
})

test("an ordinary hidden value and the agent's own words are not masked elsewhere", async () => {
  const page = await open(
    '<input type="hidden" name="item" value="Blue kettle"><div data-belay-exclude><input value="kettle"></div><p>Blue kettle</p>',
  )
  assert.deepEqual(linesOf(await read(page)), ['- paragraph: Blue kettle'])
})
