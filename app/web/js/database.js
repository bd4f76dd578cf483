// The IndexedDB transactions of `browser/database.py`. They are here because a transaction ends
// before Python can resume from an await. Arguments and results are JSON in UTF-8.

import { deleteDB, openDB, unwrap } from "idb";

const STORES = ["heads", "parts", "words"];
const BATCH = 500;

const within = (id) => IDBKeyRange.bound([id], [id, []]);

export { deleteDB };

export const open = (name, onClosed) =>
  openDB(name, 1, {
    upgrade(db) {
      db.createObjectStore("heads", { keyPath: "id" });
      db.createObjectStore("parts", { keyPath: ["id", "name"] });
      db.createObjectStore("words", { keyPath: ["id", "name"] });
    },
    blocking: (_old, next) => onClosed(next === null),
    terminated: () => onClosed(false),
  }).catch(rethrow);

export async function run(operation, db, bytes) {
  const request = JSON.parse(new TextDecoder().decode(bytes));
  const result = await { heads, read, write, find }[operation](db, request).catch(rethrow);
  return new TextEncoder().encode(JSON.stringify(result));
}

// Pyodide cannot raise a QuotaExceededError that has no stack, and would wait for ever.
function rethrow({ name, message }) {
  throw Object.assign(new Error(message), { name });
}

async function heads(db, { ids }) {
  const { store } = db.transaction("heads");
  const found = await (ids ? Promise.all(ids.map((id) => store.get(id))) : store.getAll());
  return found.filter(Boolean);
}

async function read(db, { ids, part }) {
  const tx = db.transaction(["heads", "parts"]);
  const getAll = (store, key) =>
    Promise.all((ids?.map(key) ?? [null]).map((range) => tx.objectStore(store).getAll(range)));
  const [allHeads, allParts] = await Promise.all([
    getAll("heads", (id) => id),
    getAll("parts", (id) => (part === null ? within(id) : [id, part])),
  ]);
  const found = new Map(allHeads.flat().map((head) => [head.id, { head, parts: {} }]));
  for (const { id, name, text } of allParts.flat()) found.get(id).parts[name] = text;
  return [...found.values()];
}

async function write(db, { changes }) {
  const tx = db.transaction(STORES, "readwrite");
  const work = async () => {
    const stored = await Promise.all(changes.map(({ id }) => tx.objectStore("heads").get(id)));
    const expected = ({ expect }, n) =>
      expect ? expect.includes(stored[n]?.revision ?? null) : stored[n];
    if (!changes.every(expected)) return false;
    changes.forEach((change, n) => apply(unwrap(tx), change, stored[n]));
    return true;
  };
  const abort = (error) => {
    if (!tx.error) tx.abort();
    throw error;
  };
  const [result, end] = await Promise.allSettled([work().catch(abort), tx.done]);
  if (end.reason ?? result.reason) throw tx.error ?? result.reason ?? end.reason;
  return result.value;
}

function apply(tx, change, stored) {
  const { id, head, whole } = change;
  if (head) tx.objectStore("heads").put({ ...stored, ...head });
  else tx.objectStore("heads").delete(id);
  for (const kind of ["parts", "words"]) {
    const store = tx.objectStore(kind);
    if (stored && (whole || !head)) store.delete(within(id));
    for (const [name, text] of Object.entries(change[kind])) store.put({ id, name, text });
  }
}

async function find(db, { terms }) {
  const found = terms.map(() => new Map());
  const { store } = db.transaction("words");
  let pages = await store.getAll(null, BATCH);
  while (pages.length) {
    for (const { id, name, text } of pages) {
      terms.forEach((term, n) => {
        if (!found[n].has(id) && text.includes(term)) found[n].set(id, name);
      });
    }
    const last = pages.at(-1);
    pages = await store.getAll(IDBKeyRange.lowerBound([last.id, last.name], true), BATCH);
  }
  return found.map((map) => Object.fromEntries(map));
}
