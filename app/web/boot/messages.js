// The words that the page needs before Python runs, in the visitor's language.
import { messages } from "./inline.js";
import { scope } from "./scope.js";

const ATTRIBUTES = ["placeholder", "aria-label", "title"];

function chosen() {
  try {
    return String(JSON.parse(localStorage.getItem(`${scope}:language`)));
  } catch {
    return ""; // storage is blocked
  }
}

const language = [chosen(), ...navigator.languages, "en"]
  .map((tag) => tag.split("-")[0].toLowerCase())
  .find((tag) => Object.keys(messages).includes(tag));

export const t = (key) => messages[language][key];

export function translatePage() {
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-t]")) node.textContent = t(node.dataset.t);
  for (const name of ATTRIBUTES) {
    for (const node of document.querySelectorAll(`[data-t-${name}]`)) {
      node.setAttribute(name, t(node.getAttribute(`data-t-${name}`)));
    }
  }
}
