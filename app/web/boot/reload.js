// The one reload that start-up may make. It carries over what the person has typed, and it never
// follows another, so there can be no loop.
import { scope } from "./scope.js";

const KEY = `${scope}:reload`;
const boxes = () => [...document.querySelectorAll("textarea[id]")];

function takeNote() {
  try {
    const note = JSON.parse(sessionStorage.getItem(KEY));
    sessionStorage.removeItem(KEY);
    return note;
  } catch {
    return {}; // Without storage a loop could not be seen, so act as if the reload were spent.
  }
}

const note = takeNote();
export const mayReload = !note;

// Returns whether the page is reloading.
export function reload() {
  const write = () => {
    const typed = boxes().map(({ id, value, selectionStart, selectionEnd }) => {
      return { id, value, selection: [selectionStart, selectionEnd] };
    });
    sessionStorage.setItem(KEY, JSON.stringify({ typed, focused: document.activeElement?.id }));
  };
  try {
    write();
  } catch {
    return false;
  }
  addEventListener("pagehide", write); // keys pressed while the new page is on its way
  location.reload();
  return true;
}

export function restoreDraft() {
  for (const { id, value, selection } of note?.typed ?? []) {
    const box = document.getElementById(id);
    if (!box || !value) continue;
    box.value = value;
    box.setSelectionRange(...selection);
    if (id === note.focused) box.focus();
  }
}
