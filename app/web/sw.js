// The service worker. It is the same for every version, and the page fills its caches.
//
// - Our pages get the headers of cross-origin isolation, which static hosts cannot send.
// - The page comes from the network if that answers soon, else from the last whole version.
// - An asset's address names its version, so a saved one is always right.
// - All else is left alone: weights, whose transfer Firefox would end with an idle worker, and
//   other sites below our path.
import { cacheNames, root } from "./boot/scope.js";

const PATIENCE_MS = 2500;
const PAGES = /^(index\.html)?$/;
const NEIGHBOURS = /^(manifest\.webmanifest|notices\.html|examples\/.*)$/;
const ASSET = /^static\/[0-9a-f]{12}\//;
let useSaved = false;

self.addEventListener("install", () => self.skipWaiting());
self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

self.addEventListener("message", ({ data, ports }) => {
  if (data !== "use-saved") return;
  useSaved = true;
  ports[0].postMessage(null);
});

self.addEventListener("fetch", (event) => {
  const { request } = event;
  const address = request.url.split(/[?#]/)[0];
  if (request.method !== "GET" || !address.startsWith(root.href)) return;
  const path = address.slice(root.href.length);
  const navigating = request.mode === "navigate";
  if (ASSET.test(path)) event.respondWith(asset(request));
  else if (navigating && PAGES.test(path)) event.respondWith(page(request).then(isolated));
  else if (NEIGHBOURS.test(path)) event.respondWith(networkFirst(request, address).then(isolated));
});

async function saved(key) {
  for (const cacheName of (await cacheNames().catch(() => [])).reverse()) {
    const response = await caches.match(key, { cacheName, ignoreVary: true });
    if (response) return response;
  }
}

// A response that is passed on untouched keeps the browser's compiled code. Workers need headers.
async function asset(request) {
  const response = (await saved(request.url)) ?? (await fetch(request));
  return request.destination === "worker" ? isolated(response) : response;
}

async function page(request) {
  const response = useSaved && saved(root);
  useSaved = false;
  return (await response) || networkFirst(request, root);
}

async function networkFirst(request, key) {
  const fresh = fetch(request, { cache: "no-cache" });
  const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS));
  const response = await Promise.race([fresh, late]).catch(() => null);
  return response?.status < 400 ? response : ((await saved(key)) ?? fresh);
}

function isolated(response) {
  if (!response.status) return response; // a redirect, which cannot be read
  const headers = new Headers(response.headers);
  headers.set("Cross-Origin-Opener-Policy", "same-origin");
  headers.set("Cross-Origin-Embedder-Policy", "require-corp");
  return new Response(response.body, { status: response.status, headers });
}
