// A folder of files: in the origin's private file system or, where that is blocked, in memory.

const BATCH_BYTES = 1 << 24;
const BUSY_TRIES = 50;
const TRIAL = ".trial";

const memory = memoryFolder();

/** Open it anew for each use: the browser may have cleared the site's data meanwhile. */
export async function openFolder(name) {
  try {
    const root = await navigator.storage.getDirectory();
    return diskFolder(await root.getDirectoryHandle(name, { create: true }));
  } catch {
    return memory;
  }
}

function ignoreMissing(error) {
  if (error.name !== "NotFoundError") throw error;
}

/** A closed tab gives up its locks a moment before its open files. */
async function whenFree(action) {
  for (let tries = 1; ; tries++) {
    try {
      return await action();
    } catch (error) {
      if (error.name !== "NoModificationAllowedError" || tries === BUSY_TRIES) throw error;
      await new Promise((resolve) => setTimeout(resolve, 100));
    }
  }
}

/** In Chromium's private windows, a write past the quota only gives a wrong count. */
function write(access, bytes, at) {
  if (access.write(bytes, { at }) !== bytes.length) {
    throw new DOMException("The write was cut short.", "QuotaExceededError");
  }
}

function diskFolder(directory) {
  return {
    lasting: true,

    async sizes() {
      const sizes = {};
      for await (const [name, handle] of directory) {
        sizes[name] = (await handle.getFile().catch(() => null))?.size ?? 0;
      }
      return sizes;
    },

    blob: (name) =>
      directory
        .getFileHandle(name)
        .then((handle) => handle.getFile())
        .catch(ignoreMissing),

    remove: (name) => whenFree(() => directory.removeEntry(name)).catch(ignoreMissing),

    /** Throws if a file of this size would not fit. */
    tryRoom: (count) =>
      navigator.locks.request(`${directory.name}:${TRIAL}`, async () => {
        const handle = await directory.getFileHandle(TRIAL, { create: true });
        const access = await whenFree(() => handle.createSyncAccessHandle());
        try {
          write(access, new Uint8Array(1), count);
        } finally {
          access.close();
          await directory.removeEntry(TRIAL);
        }
      }),

    lock: (name, signal) =>
      new Promise((granted, refused) => {
        const released = new Promise((resolve) => signal.addEventListener("abort", resolve));
        navigator.locks.request(name, { signal }, () => (granted(), released)).catch(refused);
      }),

    async open(name) {
      const handle = await directory.getFileHandle(name, { create: true });
      const access = await whenFree(() => handle.createSyncAccessHandle());
      return {
        size: access.getSize(),
        append(bytes) {
          write(access, bytes, this.size);
          this.size += bytes.length;
        },
        clear() {
          access.truncate(0);
          this.size = 0;
        },
        close() {
          try {
            access.flush();
          } finally {
            access.close();
          }
        },
      };
    },
  };
}

function memoryFolder() {
  const blobs = new Map();
  return {
    lasting: false,
    sizes: () => Object.fromEntries([...blobs].map(([name, blob]) => [name, blob.size])),
    blob: (name) => blobs.get(name),
    remove: (name) => void blobs.delete(name),
    lock() {}, // no other tab sees these files

    open(name) {
      // Blobs live outside the worker's heap, and joining them copies nothing.
      let batch = [];
      const close = () => {
        blobs.set(name, new Blob([blobs.get(name) ?? "", ...batch]));
        batch = [];
      };
      return {
        size: blobs.get(name)?.size ?? 0,
        append(bytes) {
          batch.push(bytes);
          this.size += bytes.length;
          if (this.size - (blobs.get(name)?.size ?? 0) >= BATCH_BYTES) close();
        },
        clear() {
          blobs.delete(name);
          batch = [];
          this.size = 0;
        },
        close,
      };
    },
  };
}
