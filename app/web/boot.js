// Runs inline, before anything else: translates the first paint, gains isolation, starts Python,
// and says in plain HTML what failed if Python never becomes ready.
import { assets } from "./boot/inline.js";
import { t, translatePage } from "./boot/messages.js";
import { fallBack, isolate, save } from "./boot/offline.js";
import { reload, restoreDraft } from "./boot/reload.js";

const SLOW_MS = 60_000;
const html = document.documentElement;

const parsed = new Promise((resolve) => addEventListener("DOMContentLoaded", resolve))
  .then(translatePage)
  .then(restoreDraft);
const ready = new Promise((resolve) =>
  new MutationObserver(resolve).observe(html, { attributeFilter: ["data-ready"] }),
);

function explain(key, detail = "") {
  const element = (tag, textContent) => Object.assign(document.createElement(tag), { textContent });
  const retry = element("button", t("boot.retry"));
  retry.onclick = () => reload() || location.reload(); // the first keeps what was typed
  const alert = Object.assign(element("div"), { id: "boot-alert" });
  alert.setAttribute("role", "alert");
  alert.append(element("p", t(key)), element("pre", detail), retry);
  document.getElementById(alert.id)?.remove();
  document.body.prepend(alert);
}

// Settles when the page is ready, or with the reason why it will not be.
function startPython() {
  const load = (name) => import(new URL(`${assets}js/${name}.js`, location.href).href);
  return new Promise((resolve, reject) => {
    ready.then(resolve);
    addEventListener("unhandledrejection", ({ reason }) => reject(reason));
    load("python").then((python) => python.loadPyodide()).catch(reject);
    parsed.then(() => load("pyscript")).then(({ hooks }) => {
      hooks.main.onReady.add(({ io }) => {
        const { stderr } = io;
        io.stderr = (output) => {
          if (output instanceof Error) reject(output);
          stderr(output);
        };
      });
    }).catch(reject);
  });
}

function obstacle() {
  if (location.protocol === "file:") return "boot.file";
  if (!self.WebAssembly || !self.DecompressionStream) return "boot.old_browser";
  if (!isSecureContext) return "boot.insecure";
}

async function boot() {
  const key = obstacle();
  if (key) return parsed.then(() => explain(key));
  if (await isolate()) return;
  const slow = setTimeout(() => explain("boot.slow"), SLOW_MS);
  try {
    await startPython().finally(() => clearTimeout(slow));
  } catch (error) {
    await parsed;
    if (!(await fallBack())) explain("boot.failed", String(error?.message ?? error));
  }
  await ready;
  document.getElementById("boot-alert")?.remove();
  const keep = () => save().catch((error) => console.warn("Not saved for offline:", error));
  addEventListener("online", keep);
  keep();
}

boot();
