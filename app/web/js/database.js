// The IndexedDB transactions of `browser/database.py`. They are here because a transaction ends
// before Python can resume from an await. Arguments and results are JSON text.

import { deleteDB, openDB } from "idb";

const STORES = ["heads", "parts", "words"];
const BATCH = 500;

const within = (id) => IDBKeyRange.bound([id], [id, []]);

export { deleteDB };

export async function open(name, onClosed) {
  const db = await openDB(name, 1, {
    upgrade(created) {
      created.createObjectStore("heads", { keyPath: "id" });
      created.createObjectStore("parts", { keyPath: ["id", "name"] });
      created.createObjectStore("words", { keyPath: ["id", "name"] });
    },
    blocking(_old, next) {
      db.close();
      onClosed(next === null);
    },
    terminated: () => onClosed(false),
  });
  return db;
}

export async function heads(db, request) {
  const { ids } = JSON.parse(request);
  const { store } = db.transaction("heads");
  const found = await (ids ? Promise.all(ids.map((id) => store.get(id))) : store.getAll());
  return JSON.stringify(found.filter(Boolean));
}

export async function read(db, request) {
  const { ids, part } = JSON.parse(request);
  const tx = db.transaction(["heads", "parts"]);
  const one = async (id) => {
    const head = await tx.objectStore("heads").get(id);
    if (!head) return null;
    const parts = await tx.objectStore("parts").getAll(part === null ? within(id) : [id, part]);
    return { head, parts: Object.fromEntries(parts.map(({ name, text }) => [name, text])) };
  };
  return JSON.stringify((await Promise.all(ids.map(one))).filter(Boolean));
}

export async function write(db, request) {
  const { changes } = JSON.parse(request);
  const tx = db.transaction(STORES, "readwrite");
  const work = async () => {
    const stored = await Promise.all(changes.map(({ id }) => tx.objectStore("heads").get(id)));
    const expected = ({ expect }, n) =>
      expect ? expect.includes(stored[n]?.revision ?? null) : stored[n];
    if (!changes.every(expected)) return false;
    await Promise.all(changes.flatMap((change, n) => apply(tx, change, stored[n])));
    return true;
  };
  const [result, end] = await Promise.allSettled([work(), tx.done]);
  if (end.reason ?? result.reason) throw tx.error ?? result.reason ?? end.reason;
  return JSON.stringify(result.value);
}

function apply(tx, change, stored) {
  const { id, head, whole } = change;
  const headStore = tx.objectStore("heads");
  const requests = [head ? headStore.put({ ...stored, ...head }) : headStore.delete(id)];
  for (const kind of ["parts", "words"]) {
    const store = tx.objectStore(kind);
    if (stored && (whole || !head)) requests.push(store.delete(within(id)));
    for (const [name, text] of Object.entries(change[kind])) {
      requests.push(store.put({ id, name, text }));
    }
  }
  return requests;
}

export async function find(db, request) {
  const { terms } = JSON.parse(request);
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
  return JSON.stringify(found.map((map) => Object.fromEntries(map)));
}
