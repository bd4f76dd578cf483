// The page's half of the service worker's job: getting isolated, and saving this version.
// Nothing here is needed to chat, so a browser that refuses any of it still gets a working page.
import { assets, files } from "./inline.js";
import { mayReload, reload } from "./reload.js";
import { cacheName, cacheNames, root } from "./scope.js";

const PATIENCE_MS = 3000;
const own = cacheName(assets);

// Resolves to true if the page is reloading, to gain cross-origin isolation and with it threads.
export async function isolate() {
  try {
    // While a page holds this lock, no other page deletes its files.
    navigator.locks.request(own, { mode: "shared" }, () => new Promise(() => {})).catch(() => {});
    const worker = navigator.serviceWorker;
    const active = worker.register("sw.js").then((registration) => registration && worker.ready);
    const controlled = worker.controller?.scriptURL === `${root}sw.js`;
    if (crossOriginIsolated || controlled || !mayReload) {
      active.catch(() => {});
      return false;
    }
    const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
    return Boolean(await Promise.race([active, late])) && reload();
  } catch {
    return false;
  }
}

// Saves every file that this version may ask for later, then the page, which makes it whole.
export async function save() {
  const cache = await caches.open(own);
  const wanted = files.filter((file) => needsCompat() || !file.includes("/wllama/compat/"));
  for (const file of wanted) {
    if (!file.startsWith(assets)) await cache.add(new Request(file, { cache: "no-cache" }));
    else if (!(await cache.match(file))) await cache.add(file);
  }
  const page = await fetch(root, { cache: "no-cache" });
  if (!(await page.clone().text()).includes(assets)) return; // a newer version is out already
  await cache.put(root, page);
  for (const name of await cacheNames()) {
    const drop = (unused) => unused && name !== own && caches.delete(name);
    await navigator.locks.request(name, { ifAvailable: true }, drop);
  }
}

// A new version that arrived in part cannot start. Resolves to true if the page is reloading into
// the last whole one.
export async function fallBack() {
  try {
    if (!mayReload || (await caches.match(root, { cacheName: own }))) return false;
    if (!(await caches.match(root))) return false;
    const { port1, port2 } = new MessageChannel();
    navigator.serviceWorker.controller.postMessage("use-saved", [port2]);
    await new Promise((resolve) => (port1.onmessage = resolve));
    return reload();
  } catch {
    return false;
  }
}

// wllama's own test for whether it needs its Safari build, which is too large to save for all.
function needsCompat() {
  try {
    new WebAssembly.Memory({ address: "i64", initial: BigInt(1) });
    return !WebAssembly.Suspending;
  } catch {
    return true;
  }
}
