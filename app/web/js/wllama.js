// wllama and the Jinja engine for chat templates, with the glue that is too chatty for Python.
import { Wllama } from "@wllama/wllama/esm/index.js";

export { Template } from "@huggingface/jinja";

const LOG_LINES = 2000;

/** A wllama that takes its binaries from `folder` and writes its first log lines to `log`. */
export function create(folder, log) {
  const keep = (line) => typeof line === "string" && log.length < LOG_LINES && log.push(line);
  const logger = { debug: keep, log: keep, warn: keep, error: keep };
  const wllama = new Wllama({ default: `${folder}wllama.wasm` }, { logger });
  // The Safari build would otherwise come from a CDN.
  wllama.setCompat({ worker: `${folder}compat/wllama.js`, wasm: `${folder}compat/wllama.wasm` });
  return wllama;
}

/** `loadModel` reports no progress, so count the bytes that it takes from each file. */
export async function load(wllama, blobs, options, onRead) {
  for (const blob of blobs) {
    blob.slice = (...range) => {
      const part = Blob.prototype.slice.apply(blob, range);
      onRead(part.size);
      return part;
    };
  }
  try {
    await wllama.loadModel(blobs, options);
  } finally {
    for (const blob of blobs) delete blob.slice;
  }
}
