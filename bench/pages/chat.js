// The peers' page: the least that a chat needs. It sends its whole history, so the engine's own
// prompt cache works, and drops the oldest turn when the window is full.
const REPLY_RESERVE = 1 / 16;
const CHARACTERS_PER_TOKEN = 4;
const [log, box, stop] = ['[role="log"]', "textarea", "button"].map((name) =>
  document.querySelector(name),
);

const peer = (window.peer = {
  history: [],
  used: 0,
  async load(engineName, settings) {
    this.settings = settings;
    this.engine = await import(`./${engineName}.js`);
    await this.engine.load(settings);
  },
  open(history) {
    Object.assign(this, { history, used: 0 });
    log.replaceChildren();
  },
  async complete(messages, options) {
    const began = performance.now();
    const reply = { text: "", first: null };
    const onText = (text) => {
      reply.first ??= performance.now() - began;
      reply.text += text;
    };
    const outcome = await this.engine.chat(messages, options, onText);
    return { ...reply, ...outcome };
  },
});

function show(role, text) {
  const article = log.appendChild(document.createElement("article"));
  const words = article.appendChild(document.createElement("p"));
  article.dataset.role = role;
  Object.assign(words, { textContent: text }).dataset.text = "";
  return words;
}

async function send(content) {
  const { history, settings, engine } = peer;
  const size = (messages) => messages.map((m) => m.content).join("").length / CHARACTERS_PER_TOKEN;
  history.push({ role: "user", content });
  let need = peer.used + size(history.slice(-1));
  while (history.length > 1 && need > settings.window * (1 - REPLY_RESERVE)) {
    need -= size(history.splice(0, 2));
  }

  show("user", content);
  const words = show("assistant", "");
  const reply = { role: "assistant", content: "" };
  const controller = new AbortController();
  const onText = (text) => {
    reply.content += text;
    requestAnimationFrame(() => (words.textContent = reply.content));
  };
  words.parentNode.ariaBusy = "true";
  stop.onclick = () => controller.abort();
  const { used } = await engine.chat(history, settings.sampling, onText, controller.signal);
  peer.used = used;
  history.push(reply);
  requestAnimationFrame(() => (words.parentNode.ariaBusy = "false"));
}

box.onkeydown = (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  send(box.value).catch((error) => {
    const alert = Object.assign(document.createElement("p"), { id: "boot-alert" });
    document.body.append(Object.assign(alert, { textContent: error }));
  });
  box.value = "";
};
document.documentElement.dataset.ready = "";
