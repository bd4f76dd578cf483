// Starts Pyodide with the precompiled standard library, and the tertulia package importable.
// PyScript takes this module for Pyodide's own. There is one interpreter, whoever asks first, so
// the boot script can start it before PyScript has arrived.
import { loadPyodide as loadStock } from "pyodide";
import { info } from "pyodide/pyodide-lock.json";

export { version } from "pyodide";

const indexURL = new URL("../python/", import.meta.url).href;
const BLOCK = 512;
let started;

export async function loadPyodide({ stdout, stderr } = {}) {
  const pyodide = await (started ??= start());
  if (stdout) pyodide.setStdout({ batched: stdout });
  if (stderr) pyodide.setStderr({ batched: stderr });
  return pyodide;
}

async function start() {
  const archive = fetchUnzipped(`${indexURL}app.pack`);
  const fsInit = async (FS, { sitePackages }) => {
    for (const [name, data] of untar(await archive.catch(() => []))) {
      FS.mkdirTree(`${sitePackages}/${name.slice(0, name.lastIndexOf("/"))}`);
      FS.writeFile(`${sitePackages}/${name}`, data);
    }
  };
  const options = {
    indexURL,
    stdLibURL: `${indexURL}stdlib.zip`,
    lockFileContents: { info, packages: {} },
    packageBaseUrl: indexURL,
    fsInit,
  };
  const [pyodide] = await Promise.all([failingWithWasm(() => loadStock(options)), archive]);
  pyodide.registerJsModule("_tertulia", { importModule: (url) => import(url) });
  return pyodide;
}

// When its WebAssembly cannot start, Pyodide logs a warning and waits for ever. This rejects.
function failingWithWasm(load) {
  const { instantiateStreaming } = WebAssembly;
  return new Promise((resolve, reject) => {
    WebAssembly.instantiateStreaming = (...args) => {
      const instance = instantiateStreaming(...args);
      instance.catch(reject);
      return instance;
    };
    load().then(resolve, reject);
  }).finally(() => (WebAssembly.instantiateStreaming = instantiateStreaming));
}

async function fetchUnzipped(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url}: HTTP ${response.status}`);
  const unzipped = response.body.pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(unzipped).arrayBuffer());
}

function* untar(bytes) {
  const field = (from, length) =>
    new TextDecoder().decode(bytes.subarray(from, from + length)).split("\0")[0];
  for (let at = 0; bytes[at]; ) {
    const size = parseInt(field(at + 124, 12), 8);
    yield [field(at, 100), bytes.subarray(at + BLOCK, at + BLOCK + size)];
    at += BLOCK + Math.ceil(size / BLOCK) * BLOCK;
  }
}
