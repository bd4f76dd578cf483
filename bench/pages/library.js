// The peers' page on Tertulia's Python library, in stock PyScript. Each message begins a session.
const PYTHON = `
import js, tertulia
from pyodide.ffi import create_proxy

async def answer(message, on_text, signal):
    async with tertulia.create(model="starter") as session:
        async for text in session.stream(message):
            if signal.aborted:
                break
            on_text(text)

js.window.onLibrary(create_proxy(answer))
`;
let answer;

export async function load({ root }) {
  const { version } = await (await fetch(`${root}site.json`)).json();
  const packages = [`${root}tertulia-${version}-py3-none-any.whl`];
  const config = JSON.stringify({ packages, interpreter: `${root}pyodide/pyodide.mjs` });
  const script = Object.assign(document.createElement("script"), { type: "py", text: PYTHON });
  script.setAttribute("config", config);
  document.body.append(script);
  await new Promise((resolve, reject) => {
    window.onLibrary = (given) => resolve(void (answer = given));
    import(`${root}pyscript/core.js`).catch(reject);
  });
}

export async function chat(messages, _options, onText, signal) {
  await answer(messages.at(-1).content, onText, signal);
  return { used: 0 };
}
