// The engine of peers (a) to (c): the stock wllama from the site's assets, called directly.
let wllama;
export const log = [];

export async function load({ assets, url, options }) {
  await wllama?.exit();
  log.length = 0;
  const { create } = await import(`${assets}js/wllama.js`);
  wllama = create(`${assets}wllama/`, log);
  await wllama.loadModelFromUrl(url, options);
  if (!wllama.getLoadedContextInfo().success) throw new Error(log.slice(-20).join("\n"));
}

export async function chat(messages, options, onText, abortSignal) {
  const outcome = { used: 0, cut: false };
  const onData = ({ choices: [choice], timings }) => {
    if (choice?.delta.content) onText(choice.delta.content);
    if (choice?.finish_reason) outcome.cut = choice.finish_reason === "length";
    if (timings) outcome.used = timings.cache_n + timings.prompt_n + timings.predicted_n;
  };
  const streaming = { stream: true, timings_per_token: true, onData, abortSignal };
  try {
    await wllama.createChatCompletion({ messages, ...options, ...streaming });
  } catch (error) {
    if (!abortSignal?.aborted) throw error;
  }
  return outcome;
}

/** llama.cpp's own timings for a raw prompt. */
export async function time(prompt, options) {
  const reply = await wllama.createCompletion({ prompt, ignore_eos: true, ...options });
  return reply.timings;
}
