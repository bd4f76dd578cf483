// Times any page that keeps the page contract, from outside: Tertulia and its peers alike.
// Times run from the input event to the change of the DOM. Tokens are counted as wllama's chunks
// are parsed, because a page's Markdown hides them.
(() => {
  const BUSY = '[role="log"] article[data-role="assistant"][aria-busy="true"]';
  const PATIENCE_MS = 300_000;
  const probe = (window.probe = { tokens: 0, longTasks: [] });
  let enteredAt, clickedAt, onCancelled;

  const { parse } = JSON;
  JSON.parse = (text, reviver) => {
    const value = parse(text, reviver);
    for (const chunk of Array.isArray(value) ? value : [value]) {
      const choice = chunk?.choices?.[0];
      if (choice?.text || choice?.delta?.content) probe.tokens++;
    }
    return value;
  };

  // wllama's engine is free when its worker has answered the cancel.
  const { postMessage } = Worker.prototype;
  Worker.prototype.postMessage = function (message, ...rest) {
    if (onCancelled && message?.args?.[0] === "cancel") {
      const done = onCancelled;
      this.addEventListener("message", ({ data }) => {
        if (data.callbackId === message.callbackId) done(performance.now());
      });
      onCancelled = null;
    }
    return postMessage.call(this, message, ...rest);
  };

  addEventListener("keydown", (e) => e.key === "Enter" && (enteredAt = e.timeStamp), true);
  addEventListener("click", (e) => (clickedAt = e.timeStamp), true);
  new PerformanceObserver((list) => probe.longTasks.push(...list.getEntries())).observe({
    type: "longtask",
  });

  /** Resolves with the first truthy result of `look`, which is asked after each change. */
  const until = (look, attributeFilter = ["aria-busy"]) =>
    new Promise((resolve, reject) => {
      const observer = new MutationObserver(() => {
        const failure = document.querySelector('#alerts [role="alert"], #boot-alert');
        const result = failure || look();
        if (!result) return;
        observer.disconnect();
        if (failure) reject(new Error(failure.textContent));
        else resolve(result);
      });
      const changes = { subtree: true, childList: true, characterData: true, attributeFilter };
      observer.observe(document, changes);
      setTimeout(reject, PATIENCE_MS, new Error("The page never got there."));
    });

  const stopButton = () => document.querySelector('button[aria-label="Stop"]');

  probe.ready = until(
    () => document.documentElement?.hasAttribute("data-ready") && performance.now(),
    ["data-ready"],
  );

  /** Call before Enter. `probe.reply` settles when so many tokens show, or the reply ends. */
  probe.expectReply = (wanted) => {
    let article, first, last;
    probe.reply = until(() => {
      article ??= document.querySelector(BUSY);
      const { length } = article?.querySelector("[data-text]")?.textContent.trim() ?? "";
      if (length > (last?.length ?? 0)) {
        last = { at: performance.now(), tokens: probe.tokens, length };
        first ??= last;
      }
      const tokens = last ? last.tokens - first.tokens : -1;
      if (!article || (article.matches(BUSY) && tokens < wanted)) return null;
      if (!first) return { first: NaN };
      return {
        first: first.at - enteredAt,
        tokens,
        speed: (1000 * tokens) / (last.at - first.at),
        longTasks: probe.longTasks.filter((task) => task.startTime > first.at).length,
      };
    });
  };

  /** Call before the click on Stop. */
  probe.expectStop = () => {
    if (!document.querySelector(BUSY)) throw new Error("The reply ended before Stop.");
    const button = stopButton();
    const isOver = () => button.hidden || !document.querySelector(BUSY);
    const shown = until(() => isOver() && performance.now(), ["aria-busy", "hidden"]);
    const free = new Promise((resolve, reject) => {
      onCancelled = resolve;
      setTimeout(reject, PATIENCE_MS, new Error("Nothing was cancelled."));
    });
    probe.stop = Promise.all([shown, free]).then((times) => times.map((at) => at - clickedAt));
  };

  /** Presses Stop if a reply is being written, and waits for its end. */
  probe.finish = async () => {
    if (!document.querySelector(BUSY)) return;
    const ended = until(() => !document.querySelector(BUSY));
    stopButton().click();
    await ended;
  };
})();
