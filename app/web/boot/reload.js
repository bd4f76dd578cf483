// The one reload that start-up may make. It carries over what the person has typed, and it never
// follows another, so there can be no loop.
import { scope } from "./scope.js";

const KEY = `${scope}:reload`;
const box = () => document.getElementById("message");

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
    const { value, selectionStart, selectionEnd } = box() ?? {};
    const focused = document.activeElement === box();
    sessionStorage.setItem(KEY, JSON.stringify({ value, selectionStart, selectionEnd, focused }));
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
  if (!note?.value) return;
  box().value = note.value;
  box().setSelectionRange(note.selectionStart, note.selectionEnd);
  if (note.focused) box().focus();
}
