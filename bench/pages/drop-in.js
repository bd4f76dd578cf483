// The peers' page on Tertulia's JavaScript drop-in. Each message begins a session.
export async function load({ root }) {
  const { install } = await import(`${root}language-model.js`);
  await install({ force: true, model: "starter" });
}

export async function chat(messages, _options, onText, signal) {
  const session = await window.LanguageModel.create();
  try {
    for await (const text of session.promptStreaming(messages, { signal })) onText(text);
  } catch (error) {
    if (!signal.aborted) throw error;
  }
  session.destroy();
  return { used: 0 };
}
