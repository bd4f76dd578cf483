// The worker that moves a model's bytes: from the network or a file, through SHA-256, to disk.
// It decides nothing. `tertulia/browser/weights.py` calls its methods, one short step at a time.
import { createSHA256 } from "hash-wasm";

import { openFolder } from "./weights/folder.js";

const POUR_MS = 100;
const PIECE_BYTES = 1 << 18;

const folder = () => openFolder(self.name);
const held = new Map();

/** Keep something under a handle. Its signal aborts when the handle is released. */
function hold(handle) {
  const controller = new AbortController();
  const item = { controller, signal: controller.signal };
  held.set(handle, item);
  return item;
}

function networkError(error) {
  throw new DOMException(error.message, "NetworkError");
}

/** The next piece of a body, or nothing at its end. */
async function next(source) {
  const piece = source.unread ?? (await source.reader?.read().catch(source.onError))?.value;
  source.unread = undefined;
  return piece;
}

/** The next `count` bytes or somewhat more; fewer only at the end. */
async function gather(source, count) {
  const pieces = [];
  let size = 0;
  for (let piece; size < count && (piece = await next(source)); size += piece.length) {
    pieces.push(piece);
  }
  return new Uint8Array(await new Blob(pieces).arrayBuffer());
}

const methods = {
  sizes: async () => (await folder()).sizes(),
  blob: async (name) => (await folder()).blob(name),
  readText: async (name) => (await (await folder()).blob(name))?.text() ?? "",
  remove: async (name) => (await folder()).remove(name),
  lasting: async () => (await folder()).lasting,
  tryRoom: async (count) => (await folder()).tryRoom(count),

  async writeText(name, text) {
    const file = await (await folder()).open(name);
    try {
      file.clear();
      file.append(new TextEncoder().encode(text));
    } finally {
      file.close();
    }
  },

  async lock(handle, name) {
    const { signal } = hold(handle);
    await (await folder()).lock(`${self.name}:${name}`, signal);
  },

  async request(handle, url, headers) {
    const source = hold(handle);
    const options = { headers, signal: source.signal, cache: "no-store", referrer: "" };
    const response = await fetch(url, options).catch(networkError);
    Object.assign(source, { reader: response.body?.getReader(), onError: networkError });
    return { status: response.status, headers: Object.fromEntries(response.headers) };
  },

  stream(handle, blob) {
    const source = hold(handle);
    source.reader = blob.stream().getReader();
    source.signal.onabort = () => source.reader.cancel().catch(() => {});
    return { status: 200, headers: {} };
  },

  async peek(handle, count) {
    const source = held.get(handle);
    const bytes = await gather(source, count);
    if (bytes.length) source.unread = bytes;
    return bytes.slice(0, count);
  },

  async read(handle) {
    // A piece may be many megabytes, and Python should never hold the page for that long.
    const source = held.get(handle);
    const bytes = source.unread ? await next(source) : await gather(source, 1);
    if (bytes.length > PIECE_BYTES) source.unread = bytes.subarray(PIECE_BYTES);
    return bytes.slice(0, PIECE_BYTES);
  },

  async sink(handle, name) {
    const sink = hold(handle);
    sink.hash = await createSHA256();
    const kept = (await (await folder()).blob(name))?.stream().getReader();
    for (let piece; !sink.signal.aborted && (piece = (await kept?.read())?.value); ) {
      sink.hash.update(piece);
    }
    sink.signal.throwIfAborted();
    sink.file = await (await folder()).open(name);
    if (sink.signal.aborted) sink.file.close();
    else sink.signal.onabort = () => sink.file.close();
    return sink.file.size;
  },

  async pour(sourceHandle, sinkHandle) {
    const [source, sink] = [held.get(sourceHandle), held.get(sinkHandle)];
    const until = performance.now() + POUR_MS;
    let poured = 0;
    // Waiting for a further piece must not hide those already written, so it races the clock.
    const timeUp = new Promise((resolve) => setTimeout(resolve, POUR_MS));
    do {
      source.pending ??= next(source);
      const settled = source.pending.then(Boolean, () => false);
      if (poured && !(await Promise.race([settled, timeUp]))) break;
      const piece = await source.pending;
      source.pending = undefined;
      if (!piece || sink.signal.aborted) break;
      sink.file.append(piece);
      sink.hash.update(piece);
      poured += piece.length;
    } while (!poured || performance.now() < until);
    return poured;
  },

  clear(handle) {
    const sink = held.get(handle);
    sink.file.clear();
    sink.hash.init();
  },

  sha256: (handle) => held.get(handle).hash.digest(),

  release(handle) {
    held.get(handle)?.controller.abort();
    held.delete(handle);
  },
};

self.onmessage = async ({ data: [number, method, ...args] }) => {
  try {
    self.postMessage({ number, result: await methods[method](...args) });
  } catch (error) {
    self.postMessage({ number, error: error.name, message: error.message });
  }
};
