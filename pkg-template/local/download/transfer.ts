import { logger } from '../../base/logging.js'
import { addSentence, newError } from '../../models/failure.js'
import type { ModelProgress } from '../../models/progress.js'
import { redact } from '../../models/redact.js'
import { Task } from '../../runtime/task.js'
import { rust } from '../../runtime/wasm.js'
import type * as wasm from '../../wasm/belay.js'
import { downloadPart } from '../../wasm/parts/download.js'
import type { GrowingFile } from './file.js'

export interface Transfer {
  /** Begins a message, as in `WllamaModel: could not download "model"`. */
  failed: string
  url: string
  format: wasm.Format
  stallTimeoutMs: number | undefined
  signal: AbortSignal
  report(progress: ModelProgress): void
}

const REPORT_EVERY_MS = 100

/** Has Rust fetch what `file` lacks. Whatever the outcome, nothing is being written once this ends. */
export async function fill(file: GrowingFile, transfer: Transfer): Promise<Blob> {
  const { failed, url, format, stallTimeoutMs, signal, report } = transfer
  let { totalBytes } = file
  let writing: Promise<void> | undefined
  let nextReportAt = 0
  const tell = (stage: ModelProgress['stage']) => {
    report({ stage, loadedBytes: file.bytes, totalBytes, fraction: totalBytes && file.bytes / totalBytes })
    nextReportAt = stage === 'downloading' && file.bytes > 0 ? performance.now() + REPORT_EVERY_MS : 0
  }
  const download: wasm.Download = {
    url,
    format,
    signal,
    stallTimeoutMs,
    file,
    restart: (validator, totalBytes) => (writing = file.restart({ validator, totalBytes })),
    append(chunk, total) {
      totalBytes = total
      writing = file.append(chunk as Uint8Array<ArrayBuffer>)
      if (performance.now() >= nextReportAt) tell('downloading')
      return writing
    },
    pause(reason) {
      logger.debug(`error=<${redact(reason, { url })}> loaded_bytes=<${file.bytes}> | a download will be tried again`)
      tell('reconnecting')
      writing = file.flush()
      return writing
    },
    newError(fields, cause, diagnosis, advice) {
      const message = `${failed} from ${fields.message}`
      const error = newError({ ...fields, message: advice ? addSentence(message, advice) : message }, cause)
      // The agent may add a diagnosis of its own, in place of this one.
      error.retryHints.bareMessage = redact(message, { url })
      return redact(Object.assign(error, diagnosis && { diagnosis }), { url })
    },
  }

  const task = new Task((wake) => rust(downloadPart).startDownload(download, wake))
  try {
    await task.next().finally(() => task.dispose())
  } catch (error) {
    await writing
    await file.flush()
    throw error
  }
  totalBytes = file.bytes
  tell('downloading')
  return file.finish()
}
