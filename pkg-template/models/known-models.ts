// The models that Belay knows by name: those that it uses unasked, and the context windows of these and others.

export const DEFAULT_ANTHROPIC_MODEL = 'claude-sonnet-4-6'
export const DEFAULT_BEDROCK_MODEL = 'global.anthropic.claude-sonnet-4-6'
export const DEFAULT_GOOGLE_MODEL = 'gemini-3.8-flash'
export const DEFAULT_OPENAI_MODEL = 'gpt-5.4'

// Matched against the end of an id, so that a gateway's or a region's prefix makes no difference.
const LIMITS: [name: RegExp, tokens: number][] = [
  [/claude-(opus-4[-.][6-8]|sonnet-4([-.]6)?|(opus|sonnet|fable|mythos)-5([-.]\d)?|haiku-5[-.]5|mythos)$/, 1_000_000],
  [/claude-(3[-.].*|(opus|sonnet|haiku)-4([-.][15])?)$/, 200_000],
  [/nova-(premier|2-lite|2-pro)$/, 1_000_000],
  [/nova-(lite|pro)$/, 300_000],
  [/(nova-micro|gpt-5-pro|gpt-4o(-mini)?|gpt-4-turbo)$/, 128_000],
  [
    /gpt-(5\.[4-6](-pro|-sol|-terra|-luna)?|6-(astra|sol|luna)|6\.1-(sol|terra)|6\.2-(astra|sol)|6\.3-astra)$/,
    1_050_000,
  ],
  [/gpt-5(\.[124])?(-mini|-nano|-pro)?$/, 272_000],
  [/gpt-4\.1(-mini|-nano)?$/, 1_047_576],
  [/(^|\/)(o1|o3(-mini|-pro)?|o4-mini)$/, 200_000],
  [/gemini-([23](\.\d)?-(pro|flash|flash-lite)|flash|4-argon)$/, 1_048_576],
]

/** What follows a model's name in the id of one of its releases: a stage, a date, and Bedrock's version. */
const RELEASE = /(-preview|-latest)?([-@]\d{8}|-\d{4}-\d\d-\d\d)?(-v\d(:\d)?)?$/

/** The context window of a model that Belay knows, in tokens. */
export function knownContextLimit(modelId: string): number | undefined {
  const name = modelId.trim().replace(RELEASE, '')
  return LIMITS.find(([pattern]) => pattern.test(name))?.[1]
}
