// Sits in the room as a visitor would, and notes when each turn begins and ends on the page.
window.listen = ({ turns, every, remarks }) =>
  new Promise((resolve, reject) => {
    const room = document.querySelector(".room");
    const press = (name) =>
      [...room.querySelectorAll("button")].find((b) => b.textContent === name)?.click();
    const seen = new WeakMap();
    const lines = [];
    let ended = 0;

    const note = (article) => {
      const now = performance.now() / 1000;
      if (!seen.has(article)) {
        const { speaker, role } = article.dataset;
        seen.set(article, { speaker, human: role === "user", began: now });
        lines.push(seen.get(article));
      }
      const line = seen.get(article);
      if (line.ended || article.ariaBusy === "true") return;
      Object.assign(line, { ended: now, text: article.querySelector("[data-text]").textContent });
      if (line.human || ++ended >= turns || ended % every) return;
      room.querySelector("textarea").value = remarks[(ended / every) % remarks.length];
      room.querySelector(".composer").requestSubmit();
    };

    const observer = new MutationObserver(() => {
      const failure = document.querySelector('[role="alert"]');
      room.querySelectorAll("article").forEach(note);
      if (!failure && ended < turns) return;
      observer.disconnect();
      press("Pause");
      if (failure) reject(new Error(failure.textContent));
      else resolve(lines.filter((line) => line.ended));
    });
    observer.observe(document, { subtree: true, childList: true, attributeFilter: ["aria-busy"] });
    press("Start");
  });
