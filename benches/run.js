// Belay, Strands, the AI SDK and a hand-written floor, side by side in Chromium. docs/performance.md has the method.
//
//   npm run bench [-- --parts size,time,tenfold --subjects belay,strands,ai-sdk --protocols bedrock,chat
//                     --workloads start,pieces --samples 5 --clock wall|cpu --profile <folder>]
//
// One row for Belay and the floor alone: npm run bench -- --parts time --subjects belay --workloads photos
//
// Tables go to standard output and progress to standard error. Compare only the ratios within one run.
import { mkdirSync } from 'node:fs'
import { cpus } from 'node:os'
import { join } from 'node:path'
import { parseArgs } from 'node:util'
import { fail, root } from '../scripts/lib/shell.js'
import { ensureNpmPackages } from '../scripts/lib/toolchain.js'
import { PROTOCOLS } from './apps.js'
import { launchChromium } from './chromium.js'
import { printByProtocol, printCosts, printGrowth, printSizes, printTimes } from './report.js'
import { WORKLOADS } from './workloads.js'

const { parts, subjects, protocols, workloads, ...sampling } = readOptions()

ensureNpmPackages(join(root, 'benches'))
// Imported late, because it needs a package that may only just have been installed.
const { measure, measureSize } = await import('./measure.js')

if (parts.includes('size')) {
  const sizes = {}
  for (const subject of subjects) sizes[subject] = await measureSize(subject)
  printSizes(sizes)
}

if (parts.includes('time') || parts.includes('tenfold')) {
  const browser = launchChromium()
  try {
    const results = await measureEach(browser, workloads, { ...sampling, subjects: ['floor', ...subjects] })
    const { product } = await browser.send('Browser.getVersion')
    const clock = sampling.clock === 'cpu' ? "the main thread's CPU time" : 'elapsed time'
    console.log(
      `${product} on ${cpus().length} cores of ${cpus()[0].model}; ${clock}, median of ${sampling.samples}.\n`,
    )
    printTimes(results, subjects)
    if (subjects.includes('belay')) printByProtocol(results, protocols)
    printCosts(results, subjects)

    if (parts.includes('tenfold') && subjects.includes('belay')) {
      const sized = workloads.filter((name) => !WORKLOADS[name].hasFixedSize)
      const once = { clock: sampling.clock, subjects: ['belay'], samples: 1, scale: 10 }
      printGrowth(results, await measureEach(browser, sized, once))
    }
  } finally {
    await browser.close()
  }
}

async function measureEach(browser, names, options) {
  const results = {}
  for (const name of names) {
    console.error(`Measuring ${name}${options.scale ? ` at ${options.scale} times the size` : ''}`)
    results[name] = {}
    for (const protocol of protocols) results[name][protocol] = await measure(browser, name, protocol, options)
  }
  return results
}

function readOptions() {
  const names = ['parts', 'subjects', 'protocols', 'workloads', 'samples', 'clock', 'profile']
  const { values } = parseArgs({ options: Object.fromEntries(names.map((name) => [name, { type: 'string' }])) })
  const pick = (option, known) => {
    const picked = values[option]?.split(',').map((name) => name.trim()) ?? known
    const unknown = picked.find((name) => !known.includes(name))
    return unknown === undefined ? picked : fail(`--${option} takes ${known.join(', ')}, not "${unknown}".`)
  }
  const samples = Number(values.samples ?? 5)
  if (!Number.isInteger(samples) || samples < 1) fail(`--samples takes a count, not "${values.samples}".`)
  if (values.profile) mkdirSync(values.profile, { recursive: true })
  return {
    parts: pick('parts', ['size', 'time', 'tenfold']),
    subjects: pick('subjects', ['belay', 'strands', 'ai-sdk']),
    protocols: pick('protocols', PROTOCOLS),
    workloads: pick('workloads', Object.keys(WORKLOADS)),
    clock: pick('clock', ['wall', 'cpu'])[0],
    profile: values.profile,
    samples,
  }
}
