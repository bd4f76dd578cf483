// This copy's place on its origin, for the page and the service worker alike.
// tertulia/browser/site.py makes the same scope.
export const root = new URL(".", location.href);
export const scope = `tertulia[${encodeURIComponent(root.pathname)}]`;

const CACHE = `${scope}:files:`;

// One cache holds one version, and is whole once it holds the page itself.
export const cacheName = (assets) => CACHE + assets;
export const cacheNames = async () => (await caches.keys()).filter((key) => key.startsWith(CACHE));
