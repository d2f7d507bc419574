// What `send` makes of files. Pictures that need a decoder are in pictures.ci.js.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { Agent, ImageBlock, TextBlock } from 'belay-agents'
import { AttachmentError } from '../../pkg/ui/files/error.js'
import { imageUrl } from '../../pkg/ui/files/image-url.js'
import { toBlocks } from '../../pkg/ui/files/to-blocks.js'
import { stubFetch } from '../../test-support/providers/harness.js'
import { PROTOCOLS } from '../../test-support/providers/protocols.js'

const CSV = 'city,price\r\nMalmö,€5\r\n'
const binary = (text) => Buffer.from(text, 'latin1')
const PNG = binary('\x89PNG\r\n\x1a\n\0\0\0\rIHDR')
const zip = (entry) => binary(`PK\x03\x04\x14\0${entry}`)
const OLD_OFFICE = binary('\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\0\0')
const MP4 = binary('\0\0\0\x18ftypisom\0\0\0\0')

/** With the type that Windows gives a CSV, which is wrong for all of these. */
const file = (name, ...parts) => new File(parts, name, { type: 'application/vnd.ms-excel' })
const blockOf = async (name, ...parts) => (await toBlocks([file(name, ...parts)]))[0]

test('a file is known by its bytes, and then by its name', async () => {
  const cases = [
    ['prices.csv', CSV, 'document csv'],
    ['PRICES.CSV', CSV, 'document csv'],
    ['prices.2026.Json ', '{}', 'document json'],
    ['export.xls', CSV, 'document txt'],
    ['Makefile', 'all:\n\techo', 'document txt'],
    ['main.ts', 'let a', 'document txt'],
    ['build.log', '\x1b[31mfailed\x07\f', 'document txt'],
    ['drawing.svg', '<svg onload="alert(1)"/>', 'document txt'],
    ['BMW.md', 'BMW', 'document md'],
    ['notes.txt', 'It starts with %PDF-1.7', 'document txt'],
    ['scan', '%PDF-1.7', 'document pdf'],
    ['scan.txt', '%PDF-1.7', 'document pdf'],
    ['scan.pdf', '\r\n%PDF-1.7', 'document pdf'],
    ['photo.jpg', PNG, 'image png'],
    ['photo', PNG, 'image png'],
    ['letter.doc', zip('word/document.xml'), 'document docx'],
    ['prices.csv', zip('xl/workbook.xml'), 'document xlsx'],
    ['letter.DOCX', zip('[Content_Types].xml'), 'document docx'],
    ['prices.xls', OLD_OFFICE, 'document xls'],
    ['clip.MOV', MP4, 'video mov'],
    ['memo.m4a', MP4, 'audio m4a'],
  ]
  for (const [name, bytes, expected] of cases) {
    const { type, format, source } = await blockOf(name, bytes)
    assert.equal(`${type.replace('Block', '')} ${format}`, expected, name)
    assert.deepEqual(Buffer.from(source.bytes), Buffer.from(bytes), name)
  }
})

test('text becomes UTF-8 with no byte order mark', async () => {
  const utf16 = () => Buffer.from(`\ufeff${CSV}`, 'utf16le')
  for (const bytes of [`\ufeff${CSV}`, utf16(), utf16().swap16()]) {
    const { name, format, source } = await blockOf('prices.csv', bytes)
    assert.deepEqual([name, format, Buffer.from(source.bytes)], ['prices.csv', 'csv', Buffer.from(CSV)])
  }
})

test('what cannot be sent is refused by name', async () => {
  const cases = [
    ['a.csv', '', 'empty', /is empty/],
    ['a.png', '', 'empty', /is empty/],
    ['a.txt', '\ufeff \r\n', 'empty', /is empty/],
    ['a.csv', binary('Malm\xf6'), 'notUtf8', /"CSV UTF-8"/],
    ['a.csv', Buffer.from('a,b', 'utf16le'), 'notUtf8', /plain UTF-8/],
    ['a.log', '\0'.padStart(200_000, 'a'), 'notUtf8', /plain UTF-8/],
    ['a.zip', zip('a.txt'), 'unsupported', /not a kind of file/],
    ['a.pptx', zip('ppt/slides/slide1.xml xl/workbook.xml'), 'unsupported', /not a kind of file/],
    ['locked.docx', OLD_OFFICE, 'unsupported', /not a kind of file/],
    ['a.pdf', binary('MZ\x90\0'), 'unsupported', /not a kind of file/],
    ['IMG_1.HEIC', binary('\0\0\0\x18ftypheic\0\0\0\0mif1heic'), 'unsupported', /Save it as JPEG/],
    ['a.pdf', '%PDF-'.padEnd(4_500_001), 'tooLarge', /limit of 4\.5 MB/],
    ['a.txt', Buffer.from(`\ufeff${'語'.repeat(2e6)}`, 'utf16le'), 'tooLarge', /limit of 4\.5 MB/],
    ['a.mp4', Buffer.concat([MP4], 15_000_001), 'tooLarge', /limit of 15 MB/],
  ]
  for (const [name, bytes, reason, words] of cases) {
    const error = await toBlocks(['Look', file(name, bytes)]).catch((error) => error)
    assert.ok(error instanceof AttachmentError, name)
    assert.deepEqual([error.fileName, error.reason], [name, reason])
    assert.match(error.message, words)
    assert.ok(error.message.startsWith(`"${name}" `))
  }
  assert.equal((await blockOf('a.pdf', '%PDF-'.padEnd(4_500_000))).format, 'pdf')
})

test('a file that has gone is refused by name', async () => {
  const gone = Object.assign(file('a.txt', 'a'), {
    arrayBuffer: () => Promise.reject(new DOMException('', 'NotFoundError')),
  })
  await assert.rejects(toBlocks([gone]), { reason: 'unreadable', message: '"a.txt" could not be read.' })
})

test('texts, files and blocks keep their order, and blank text is dropped', async () => {
  const block = new TextBlock('c')
  const blocks = await toBlocks(['a', ' ', new Blob(['b']), block, { text: 'd' }])
  assert.deepEqual(
    blocks.map((each) => each.text ?? each.name),
    ['a', 'file', 'c', 'd'],
  )
  assert.equal(blocks[2], block)
  assert.deepEqual(await toBlocks(['Hi']), [new TextBlock('Hi')])
  for (const piece of [undefined, null, 7]) await assert.rejects(toBlocks([piece]), /Invalid content/)
})

test('every provider is sent the text, and Bedrock names that it takes, each once', async () => {
  const files = [
    file('Q1 résumé_v2.final.csv', CSV),
    file('Q1 résumé_v2.final.csv', 'second'),
    file('報告.txt', 'third'),
  ]
  for (const name of ['anthropic', 'bedrock', 'chat', 'responses', 'google']) {
    const fetch = stubFetch(PROTOCOLS[name], PROTOCOLS[name].wire.textReply('Read'))
    await new Agent({ model: await PROTOCOLS[name].belay({ fetch }) }).invoke(await toBlocks(['Compare', ...files]))
    const [{ body, json }] = fetch.requests
    for (const text of [CSV, 'second', 'third']) {
      assert.ok(
        body.includes(JSON.stringify(text).slice(1, -1)) || body.includes(Buffer.from(text).toString('base64')),
        name,
      )
    }
    if (name !== 'bedrock') continue
    const names = json.messages[0].content.flatMap(({ document }) => document?.name ?? [])
    assert.equal(new Set(names).size, 3)
    for (const each of names) assert.match(each, /^[a-z0-9()[\]-]+( [a-z0-9()[\]-]+)*$/i)
  }
})

test("an image's URL can run no script", () => {
  const urlOf = (source, format = 'png') => imageUrl(new ImageBlock({ format, source }))
  assert.equal(urlOf({ bytes: PNG }), `data:image/png;base64,${PNG.toString('base64')}`)
  assert.match(urlOf({ bytes: Buffer.from('<svg onload="alert(1)"/>') }, 'svg+xml'), /^data:image\/jpeg;base64,/)
  for (const url of ['https://images.test/a.png', 'data:image/webp;base64,AAAA']) assert.equal(urlOf({ url }), url)
  const unsafe = [
    'javascript:alert(1)',
    ' JavaScript:1//https://',
    'data:image/svg+xml,<svg/>',
    'data:text/html,a',
    'blob:a',
  ]
  for (const url of unsafe) assert.equal(urlOf({ url }), undefined, url)
  assert.equal(urlOf({ fileId: 'file_1' }), undefined)
})
