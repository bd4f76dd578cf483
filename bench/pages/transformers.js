// The engine of peer (d): Transformers.js, in a worker as its own examples have it.
const worker = new Worker(new URL("transformers-worker.js", import.meta.url), { type: "module" });

function call(job, onText) {
  return new Promise((resolve, reject) => {
    worker.onerror = ({ message }) => reject(new Error(message));
    worker.onmessage = ({ data: { text, error, result } }) => {
      if (text === undefined) return error ? reject(new Error(error)) : resolve(result);
      window.probe.tokens++;
      onText(text);
    };
    worker.postMessage(job);
  });
}

export const load = (settings) => call({ load: settings });

export function chat(messages, options, onText, signal) {
  signal?.addEventListener("abort", () => worker.postMessage({ stop: true }));
  return call({ messages, options }, onText);
}
