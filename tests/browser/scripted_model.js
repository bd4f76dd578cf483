// A window.LanguageModel that says what a test tells it to. Tests steer it, and see what it was
// asked, through window.scripted.
(() => {
  const script = (window.scripted = {
    availability: "available",
    replies: [], // taken in turn: a text, a list of chunks, or {chunks, error: "DOMExceptionName"}
    fallback: "Scripted reply {n}.", // used when the replies have run out
    delay: 0, // milliseconds before each chunk
    holdAfter: null, // a reply waits after this many chunks, until this is null again
    createError: null, // the name of the DOMException that create() throws
    contextWindow: 4096, // a token is a word
    ...window.scripted,
    sessions: [], // the options of each create()
    prompts: [], // {session, input, options, history} of each prompt
    destroyed: 0,
  });

  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  const plain = (value) => JSON.parse(JSON.stringify(value));
  const messages = (input) =>
    typeof input === "string" ? [{ role: "user", content: input }] : plain(input);
  const words = ({ content }) =>
    typeof content === "string" ? content : content.map((part) => part.value).join(" ");
  const count = (list) => list.reduce((sum, m) => sum + words(m).split(/\s+/).length, 0);

  class LanguageModel extends EventTarget {
    #ended = new AbortController();

    static async availability() {
      return script.availability;
    }

    static async params() {
      return { defaultTopK: 3, maxTopK: 128, defaultTemperature: 1, maxTemperature: 2 };
    }

    static async create(options = {}) {
      const monitor = new EventTarget();
      options.monitor?.(monitor);
      for (const loaded of [0, 1]) {
        await sleep(script.delay);
        monitor.dispatchEvent(new ProgressEvent("downloadprogress", { loaded, total: 1 }));
      }
      options.signal?.throwIfAborted();
      const refusal = script.availability === "unavailable" ? "NotSupportedError" : null;
      const error = script.createError ?? refusal;
      if (error) throw new DOMException("Scripted failure.", error);
      script.availability = "available";
      const id = script.sessions.push(plain(options)) - 1;
      return new LanguageModel(id, plain(options.initialPrompts ?? []));
    }

    constructor(id, history) {
      super();
      Object.assign(this, { id, history, contextWindow: script.contextWindow });
    }

    get contextUsage() {
      return count(this.history);
    }

    async measureContextUsage(input) {
      return count(messages(input));
    }

    async append(input) {
      this.#remember(messages(input));
    }

    async clone() {
      return new LanguageModel(this.id, [...this.history]);
    }

    destroy() {
      script.destroyed++;
      this.#ended.abort(new DOMException("The session is destroyed.", "InvalidStateError"));
    }

    async prompt(input, options) {
      let text = "";
      for await (const chunk of this.#reply(input, options)) text += chunk;
      return text;
    }

    promptStreaming(input, options) {
      const chunks = this.#reply(input, options);
      return new ReadableStream({
        async pull(stream) {
          const { done, value } = await chunks.next();
          if (done) stream.close();
          else stream.enqueue(value);
        },
      });
    }

    async *#reply(input, options = {}) {
      const signal = AbortSignal.any([this.#ended.signal, options.signal].filter(Boolean));
      const asked = messages(input);
      this.#check(asked);
      const { id: session, history } = this;
      const n = script.prompts.push(plain({ session, input, options, history }));
      const reply = script.replies.shift() ?? script.fallback.replaceAll("{n}", n);
      const whole = reply.chunks ?? reply;
      const chunks = typeof whole === "string" ? whole.split(/(?<=\s)(?=\S)/) : whole;
      for (const [index, chunk] of chunks.entries()) {
        await sleep(script.delay);
        while (index === script.holdAfter && !signal.aborted) await sleep(10);
        signal.throwIfAborted();
        yield chunk;
      }
      if (reply.error) throw new DOMException("Scripted failure.", reply.error);
      this.#remember([...asked, { role: "assistant", content: chunks.join("") }]);
    }

    #check(added) {
      const [requested, quota] = [count(added), this.contextWindow];
      if (requested > quota) throw new window.QuotaExceededError("Too large.", { requested, quota });
    }

    #remember(added) {
      this.history.push(...added);
      if (this.contextUsage <= this.contextWindow) return;
      const first = this.history[0].role === "system" ? 1 : 0;
      while (this.contextUsage > this.contextWindow && this.history.length > first) {
        this.history.splice(first, 2);
      }
      this.dispatchEvent(new Event("contextoverflow"));
    }
  }

  Object.defineProperty(window, "LanguageModel", { value: LanguageModel, configurable: true });
})();
