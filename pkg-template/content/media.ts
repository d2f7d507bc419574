import { encodeBase64 } from '../base/base64.js'
import * as is from '../base/options.js'
import { TextBlock, type TextBlockData } from './blocks.js'
import { copyTexts, field, list, toBytes } from './fields.js'
import { definedFields, type MaybeSerialized, type Serialized } from './json.js'

export type ImageFormat = 'png' | 'jpg' | 'jpeg' | 'gif' | 'webp'
export type VideoFormat = 'mkv' | 'mov' | 'mp4' | 'webm' | 'flv' | 'mpeg' | 'mpg' | 'wmv' | '3gp'
export type DocumentFormat = 'pdf' | 'csv' | 'doc' | 'docx' | 'xls' | 'xlsx' | 'html' | 'txt' | 'md' | 'json' | 'xml'
// biome-ignore format: one name to a line would fill a screen
export type AudioFormat =
  | 'mp3' | 'opus' | 'wav' | 'aac' | 'flac' | 'mp4' | 'ogg' | 'mkv' | 'mka' | 'x-aac' | 'm4a' | 'mpeg' | 'mpga' | 'pcm'
  | 'webm'

export interface LocationData {
  type: string
}

export interface S3LocationData extends LocationData {
  type: 's3'
  /** `s3://bucket/key` */
  uri: string
  /** The id of the account that owns the bucket, if it is not the caller's. */
  bucketOwner?: string
}

/** An object in Amazon S3, which Bedrock reads by itself. */
export class S3Location implements S3LocationData {
  readonly type = 's3'
  readonly uri: string
  declare readonly bucketOwner?: string

  constructor(data: Omit<S3LocationData, 'type'> & { type?: 's3' }) {
    this.uri = field('location.uri', data?.uri, is.text)
    copyTexts('location', data, this, 'bucketOwner')
  }

  toJSON(): S3LocationData {
    return { type: this.type, uri: this.uri, ...definedFields(this as S3Location, 'bucketOwner') }
  }

  static fromJSON(data: S3LocationData): S3Location {
    return new S3Location(data)
  }
}

type BinarySourceData = { bytes: Uint8Array } | { location: S3LocationData }
type BinarySource<Kind extends string> =
  { type: `${Kind}SourceBytes`; bytes: Uint8Array } | { type: `${Kind}SourceS3Location`; location: S3Location }

/** A file that the provider fetches from a URL, or that was uploaded to it and has an id there. */
type RemoteSourceData = { url: string } | { fileId: string }
type RemoteSource<Kind extends string> =
  { type: `${Kind}SourceUrl`; url: string } | { type: `${Kind}SourceFileId`; fileId: string }

export type AudioSourceData = BinarySourceData
export type AudioSource = BinarySource<'audio'>
export type VideoSourceData = BinarySourceData
export type VideoSource = BinarySource<'video'>
export type ImageSourceData = BinarySourceData | RemoteSourceData
export type ImageSource = BinarySource<'image'> | RemoteSource<'image'>
export type DocumentContentBlockData = TextBlockData
export type DocumentContentBlock = TextBlock
export type DocumentSourceData =
  BinarySourceData | RemoteSourceData | { text: string } | { content: DocumentContentBlockData[] }
export type DocumentSource =
  | BinarySource<'document'>
  | RemoteSource<'document'>
  | { type: 'documentSourceText'; text: string }
  | { type: 'documentSourceContentBlock'; content: DocumentContentBlock[] }

const OR_UPLOADED = ', or the "fileId" of an upload'

/** The two sources that every kind of media has. `before` and `after` name the kind's further ones, for the error. */
function binarySource<Kind extends string>(
  kind: Kind,
  source: MaybeSerialized<BinarySourceData>,
  [before, after]: readonly [string, string] = ['', ''],
): BinarySource<Kind> {
  if ('bytes' in source) return { type: `${kind}SourceBytes`, bytes: toBytes(`${kind}.source.bytes`, source.bytes) }
  if ('location' in source) return { type: `${kind}SourceS3Location`, location: new S3Location(source.location) }
  throw new TypeError(`Invalid content: ${kind}.source must have ${before}"bytes" or "location"${after}`)
}

function binarySourceToJson(source: BinarySource<string>): Serialized<BinarySourceData> {
  return 'bytes' in source ? { bytes: encodeBase64(source.bytes) } : { location: source.location.toJSON() }
}

// Strands opens no source that it does not know, but keeps any `uri` of a location. So a remote source that it lacks is
// stored as a location, and told from one in S3 by its scheme.
const FILE_ID = 'file-id:'

function remoteSource<Kind extends string>(kind: Kind, given: object): RemoteSource<Kind> | undefined {
  const source = 'location' in given ? fromLocation(given.location as Partial<S3LocationData>) : given
  const text = (name: string, value: unknown) => field(`${kind}.source.${name}`, value as string, is.text).trim()
  if ('url' in source) return { type: `${kind}SourceUrl`, url: text('url', source.url) }
  return 'fileId' in source ? { type: `${kind}SourceFileId`, fileId: text('fileId', source.fileId) } : undefined
}

function fromLocation(location: Partial<LocationData & { uri: string }> | undefined): object {
  const uri = String(location?.uri)
  if (uri.startsWith(FILE_ID)) return { fileId: uri.slice(FILE_ID.length) }
  return location?.type === 'url' || /^(https?|gs|data):/i.test(uri) ? { url: location?.uri } : {}
}

function remoteSourceToJson(source: RemoteSource<string>): Serialized<BinarySourceData> {
  const location = 'url' in source ? { type: 'url', uri: source.url } : { type: 'fileId', uri: FILE_ID + source.fileId }
  return { location: location as S3LocationData }
}

export interface AudioBlockData {
  format: AudioFormat
  source: AudioSourceData
}

/** A sound recording. */
export class AudioBlock {
  readonly type = 'audioBlock'
  readonly format: AudioFormat
  readonly source: AudioSource

  constructor(data: MaybeSerialized<AudioBlockData>) {
    this.format = field('audio.format', data?.format, is.text)
    this.source = binarySource('audio', field('audio.source', data.source, is.object))
  }

  toJSON(): { audio: Serialized<AudioBlockData> } {
    return { audio: { format: this.format, source: binarySourceToJson(this.source) } }
  }

  static fromJSON(data: { audio: MaybeSerialized<AudioBlockData> }): AudioBlock {
    return new AudioBlock(data.audio)
  }
}

export interface VideoBlockData {
  format: VideoFormat
  source: VideoSourceData
}

/** A video. */
export class VideoBlock {
  readonly type = 'videoBlock'
  readonly format: VideoFormat
  readonly source: VideoSource

  constructor(data: MaybeSerialized<VideoBlockData>) {
    this.format = field('video.format', data?.format, is.text)
    this.source = binarySource('video', field('video.source', data.source, is.object))
  }

  toJSON(): { video: Serialized<VideoBlockData> } {
    return { video: { format: this.format, source: binarySourceToJson(this.source) } }
  }

  static fromJSON(data: { video: MaybeSerialized<VideoBlockData> }): VideoBlock {
    return new VideoBlock(data.video)
  }
}

export interface ImageBlockData {
  format: ImageFormat
  source: ImageSourceData
}

/** A picture. */
export class ImageBlock {
  readonly type = 'imageBlock'
  readonly format: ImageFormat
  readonly source: ImageSource

  constructor(data: MaybeSerialized<ImageBlockData>) {
    this.format = field('image.format', data?.format, is.text)
    const source = field('image.source', data.source, is.object)
    this.source =
      remoteSource('image', source) ?? binarySource('image', source as BinarySourceData, ['"url", ', OR_UPLOADED])
  }

  toJSON(): { image: Serialized<ImageBlockData> } {
    const { format, source } = this
    if ('url' in source) return { image: { format, source: { url: source.url } } }
    return { image: { format, source: 'fileId' in source ? remoteSourceToJson(source) : binarySourceToJson(source) } }
  }

  static fromJSON(data: { image: MaybeSerialized<ImageBlockData> }): ImageBlock {
    return new ImageBlock(data.image)
  }
}

export interface DocumentBlockData {
  name: string
  format: DocumentFormat
  source: DocumentSourceData
  /** Whether the model may cite this document. */
  citations?: { enabled: boolean }
  /** A note for the model about the document. */
  context?: string
}

/** A file, such as a PDF or a spreadsheet. */
export class DocumentBlock {
  readonly type = 'documentBlock'
  readonly name: string
  readonly format: DocumentFormat
  readonly source: DocumentSource
  declare readonly citations?: { enabled: boolean }
  declare readonly context?: string

  constructor(data: MaybeSerialized<DocumentBlockData>) {
    this.name = field('document.name', data?.name, is.string)
    this.format = field('document.format', data.format, is.text)
    this.source = documentSource(field('document.source', data.source, is.object))
    if (data.citations !== undefined) this.citations = field('document.citations', data.citations, is.object)
    copyTexts('document', data, this, 'context')
  }

  toJSON(): { document: Serialized<DocumentBlockData> } {
    const extras = definedFields(this as DocumentBlock, 'citations', 'context')
    return { document: { name: this.name, format: this.format, source: documentSourceToJson(this.source), ...extras } }
  }

  static fromJSON(data: { document: MaybeSerialized<DocumentBlockData> }): DocumentBlock {
    return new DocumentBlock(data.document)
  }
}

function documentSource(source: MaybeSerialized<DocumentSourceData>): DocumentSource {
  if ('text' in source)
    return { type: 'documentSourceText', text: field('document.source.text', source.text, is.string) }
  if (!('content' in source)) {
    const others = ['"text", "content", "url", ', OR_UPLOADED] as const
    return remoteSource('document', source) ?? binarySource('document', source as BinarySourceData, others)
  }
  const content = list('document.source.content', source.content).map((block) => new TextBlock(block?.text))
  return { type: 'documentSourceContentBlock', content }
}

function documentSourceToJson(source: DocumentSource): Serialized<DocumentSourceData> {
  if ('text' in source) return { text: source.text }
  if ('content' in source) return { content: source.content.map((block) => block.toJSON()) }
  return 'url' in source || 'fileId' in source ? remoteSourceToJson(source) : binarySourceToJson(source)
}
