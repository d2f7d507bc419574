// Schema libraries are reached through https://standardschema.dev, so none of them is ever imported.

import { toError } from '../base/errors.js'
import type { JSONSchema } from '../content/json.js'

export interface Issue {
  readonly message: string
  readonly path?: ReadonlyArray<PropertyKey | { readonly key: PropertyKey }> | undefined
}

type Verdict<Output> = { readonly value: Output; readonly issues?: undefined } | { readonly issues: readonly Issue[] }

/** A schema from Zod, Valibot, ArkType or any other library that follows Standard Schema. */
export interface StandardSchema<Input = unknown, Output = Input> {
  readonly '~standard': {
    readonly vendor: string
    readonly validate: (value: unknown) => Verdict<Output> | Promise<Verdict<Output>>
    readonly types?: { readonly input: Input; readonly output: Output } | undefined
    readonly jsonSchema?: { readonly input: (options: { readonly target: 'draft-2020-12' }) => object }
  }
}

/** What a schema accepts. */
export type SchemaInput<Schema> = Schema extends StandardSchema
  ? NonNullable<Schema['~standard']['types']>['input']
  : unknown

/** What a schema gives, after its defaults and transforms. */
export type SchemaOutput<Schema> = Schema extends StandardSchema
  ? NonNullable<Schema['~standard']['types']>['output']
  : unknown

export function isStandardSchema(value: unknown): value is StandardSchema {
  return typeof (value as StandardSchema | undefined)?.['~standard']?.validate === 'function'
}

/** The JSON Schema of a tool that takes no input. */
export function noInput(): JSONSchema {
  return { type: 'object', properties: {}, additionalProperties: false }
}

/** The schema's input form: a model writes what goes in, before defaults and transforms. */
export function toJsonSchema(schema: StandardSchema, subject: string): JSONSchema {
  const { jsonSchema } = schema['~standard']
  const problem = `${subject} cannot be turned into a JSON Schema`
  if (!jsonSchema) {
    throw new TypeError(
      `${problem}. Use Zod 4.2 or later, wrap a zod/mini schema in z.toJSONSchema() or a Valibot one in ` +
        'toStandardJsonSchema(), or pass a plain JSON Schema',
    )
  }
  try {
    const { $schema: _dialect, ...rest } = jsonSchema.input({ target: 'draft-2020-12' }) as JSONSchema
    return rest
  } catch (cause) {
    const remedy = 'Describe the JSON that the model sends and convert it, as in z.iso.date().transform(…)'
    throw new TypeError(`${problem}: ${toError(cause).message}. ${remedy}`, { cause })
  }
}

/** The parsed value. A failure's message lists the issues as JSON, for a model to correct its call by. */
export async function parse(schema: StandardSchema, value: unknown): Promise<unknown> {
  const verdict = await schema['~standard'].validate(value)
  if (!verdict.issues) return verdict.value
  const { issues } = verdict
  // Zod's issues are plain data, and say more than their messages. Other libraries' hold the whole input.
  const shown = schema['~standard'].vendor === 'zod' ? issues : issues.map(summarize)
  throw Object.assign(new TypeError(JSON.stringify(shown, spellBigInt, 2)), { issues })
}

/** An issue as plain data, whichever library made it. */
export function summarize({ message, path = [] }: Issue): { path: PropertyKey[]; message: string } {
  return { path: Array.from(path, (step) => (typeof step === 'object' ? step.key : step)), message }
}

function spellBigInt(_key: string, value: unknown): unknown {
  return typeof value === 'bigint' ? String(value) : value
}
