// Gives a page window.LanguageModel. Python, which holds every rule, is loaded only where the
// browser has no working one of its own.
import { defineInterfaces } from "./language-model/interfaces.js";

let installed;

/**
 * Resolves to the page's LanguageModel. No model is downloaded until its create() is called.
 * `force` replaces a working one, and `model` is the id of a model that the site offers.
 */
export async function install({ force = false, model } = {}) {
  const present = globalThis.LanguageModel;
  const ours = installed && present === installed;
  if (!force && (ours ? !model : await works(present))) return present;
  if (!isSecureContext) throw new DOMException("This needs HTTPS or localhost.", "SecurityError");

  const { loadPyodide } = await import(new URL(`${ASSETS}js/python.js`, import.meta.url));
  const { start } = (await loadPyodide()).pyimport("tertulia.dropin.model");
  const root = new URL(".", import.meta.url).href;
  const interfaces = await defineInterfaces((facade, outlet) => start(root, model, facade, outlet));
  installed = interfaces.LanguageModel;
  for (const [name, value] of Object.entries(interfaces)) {
    // A browser's other built-in AI goes on using its own CreateMonitor.
    if (value !== installed && name in globalThis) continue;
    Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
  }
  return installed;
}

async function works(languageModel) {
  try {
    const expectedOutputs = [{ type: "text", languages: ["en"] }];
    return (await languageModel.availability({ expectedOutputs })) !== "unavailable";
  } catch {
    return false;
  }
}
