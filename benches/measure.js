// Takes the samples. Subjects take turns, so that a change in the machine's load falls on all of them.
import { join } from 'node:path'
import { brotliCompressSync, gzipSync } from 'node:zlib'
import { PROTOCOLS } from './apps.js'
import { bundle } from './bundle.js'
import { takeSample } from './sample.js'
import { WORKLOADS } from './workloads.js'

/** A peer is sampled no further on a workload and protocol once it has taken this long there. */
const PEER_ALLOWANCE_MS = 1500
const PEER_LIMIT_MS = 6000
const OWN_LIMIT_MS = 120_000

const isPeer = (subject) => subject !== 'belay' && subject !== 'floor'

/** The bytes that load with an app, for one of every provider and one of Bedrock alone. */
export async function measureSize(subject) {
  const sizeOf = async (protocols) => {
    const files = [...(await bundle(subject, protocols)).values()].filter(({ isEager }) => isEager)
    const total = (compress) => files.reduce((sum, { code }) => sum + compress(code).length, 0)
    return { brotli: total(brotliCompressSync), gzip: total((code) => gzipSync(code, { level: 9 })) }
  }
  return { all: await sizeOf(PROTOCOLS), bedrock: await sizeOf(['bedrock']) }
}

/** For each subject, the medians of its samples, or `{ failure }` for a peer that cannot do the work. */
export async function measure(browser, name, protocol, { subjects, samples, scale = 1, clock, profile }) {
  const { make, mostSamples = samples, measuresKept } = WORKLOADS[name]
  const workload = make(protocol, scale)
  // Ten times the tool input is past Belay's default limit on a reply.
  const modelOptions = scale > 1 ? { maxReplyBytes: 2 ** 30 } : {}
  const taken = Object.fromEntries(subjects.map((subject) => [subject, []]))
  for (let round = 0; round < Math.min(samples, mostSamples); round++) {
    for (const subject of subjects.filter((subject) => !isPeer(subject) || hasAllowanceLeft(taken[subject]))) {
      const sample = takeSample(browser, {
        files: await bundle(subject, [protocol]),
        limitMs: isPeer(subject) ? PEER_LIMIT_MS : OWN_LIMIT_MS,
        profileTo: profile && join(profile, `${subject}-${name}-${protocol}.cpuprofile`),
        protocol,
        workload,
        modelOptions,
        measuresKept,
        clock,
      })
      const failed = (cause) => {
        if (isPeer(subject)) return { failure: cause.message.split('\n')[0] }
        throw new Error(`${subject} failed the workload "${name}" on ${protocol}`, { cause })
      }
      taken[subject].push(await sample.catch(failed))
    }
  }
  return Object.fromEntries(subjects.map((subject) => [subject, summarise(taken[subject])]))
}

function hasAllowanceLeft(samples) {
  return samples.reduce((total, { ms = Number.POSITIVE_INFINITY }) => total + ms, 0) < PEER_ALLOWANCE_MS
}

function summarise(samples) {
  const of = (key) => median(samples.map((sample) => sample[key]))
  const medians = () => Object.fromEntries(['ms', 'longestTaskMs', 'memoryMB', 'keptMB'].map((key) => [key, of(key)]))
  return samples.find(({ failure, isCutOff }) => failure || isCutOff) ?? medians()
}

function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b)
  const middle = (sorted.length - 1) / 2
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2
}
