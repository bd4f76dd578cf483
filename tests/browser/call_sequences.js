// Plays a seeded sequence of calls on a LanguageModel, and writes down all that can be observed.
window.play = async (Model, seed) => {
  let state = seed * 2654435761;
  const random = () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
  const pick = (list) => list[Math.floor(random() * list.length)];
  const rarely = (odd, usual) => (random() < 0.15 ? pick(odd) : pick(usual));
  const log = [];
  const reason = { name: "OwnReason" };
  const circular = {};
  circular.self = circular;

  const part = () =>
    rarely(
      [
        { type: "text", value: 5 },
        { type: "text", value: new Blob() },
        { type: "text" },
        { type: "audio", value: new Blob() },
        { type: "soup", value: "a" },
        { type: "tool-call", value: "a" },
        "a",
      ],
      [{ type: "text", value: "part" }],
    );
  const message = () => ({
    role: rarely(["system", "system", "tool", undefined], ["user", "user", "assistant"]),
    content: rarely([null, undefined, [], 1.5], ["hi", "", [part()], [part(), part()]]),
    prefix: rarely([true, []], [undefined, 0]),
  });
  // A faulty part in an initial prompt can crash Chromium's tab.
  const shot = () => ({ ...message(), content: pick(["hi", "", null]) });
  const input = () =>
    rarely(
      [null, undefined, {}, [], [{}], 7n, Symbol(), new Set([message()]), "x".repeat(1500)],
      ["hello", "", [message()], [message(), message()], [{ role: "system", content: "rule" }]],
    );
  const expected = () =>
    rarely(
      [null, [{}], [{ type: "soup" }], [{ type: "text", languages: "en" }]],
      [undefined, [], [{ type: "text", languages: [rarely(["zu", "en_US", ""], ["EN", "en-GB", "eng"])] }]],
    );
  const describe = (error) =>
    [error.name, error instanceof DOMException, error.requested, error.quota].join(" ");

  async function attempt(label, call, options, shown = String) {
    const controller = new AbortController();
    // Chromium's echo crashes the tab if an append is aborted while it runs.
    const odd = label.startsWith("append") ? ["before", "null"] : ["before", "after", "null"];
    const when = rarely(odd, ["never"]);
    const why = pick([undefined, reason]);
    if (when === "before") controller.abort(why);
    let result;
    try {
      result = call({ ...options, signal: when === "null" ? null : controller.signal });
    } catch (error) {
      return void log.push(`${label} threw ${describe(error)}`);
    }
    if (when === "after") controller.abort(why);
    try {
      if (result instanceof ReadableStream) result = (await Array.fromAsync(result)).join("");
      result = await result;
      log.push(`${label} gave ${await shown(result)}`);
      return result;
    } catch (error) {
      log.push(`${label} rejected ${describe(error)}`);
    }
  }

  const show = (value) =>
    JSON.stringify(value, (_, v) => (["bigint", "symbol"].includes(typeof v) ? String(v) : v));
  const sessions = [];
  for (let step = 0; step < 12; step++) {
    const session = pick(sessions);
    const method = session
      ? rarely(
          ["create", "availability", "destroy"],
          ["prompt", "promptStreaming", "append", "measureContextUsage", "clone"],
        )
      : "create";
    const before = sessions.map((each) => each.contextUsage);
    let made;
    if (method === "create" || method === "availability") {
      const options = {
        expectedInputs: expected(),
        expectedOutputs: rarely([[{ type: "image" }]], [expected()]),
        initialPrompts: rarely(["text"], [undefined, [], [shot()], [shot(), shot()]]),
        temperature: pick([undefined, -1]),
      };
      const watch = (monitor) => {
        log.push(`monitor ${monitor}`);
        monitor.ondownloadprogress = (event) => log.push(`${event.loaded} of ${event.total}`);
      };
      const fail = () => {
        throw reason;
      };
      options.monitor = rarely([fail, 5], [watch]);
      made = await attempt(`${method}(${show(options)})`, (o) => Model[method](o), options);
    } else if (method === "clone") {
      made = await attempt(method, (options) => session.clone(options));
    } else if (method === "destroy") {
      const running = session.prompt("bye");
      session.destroy();
      log.push(await running.catch(describe));
    } else {
      const given = input();
      const refused = method === "measureContextUsage" ? ["a"] : ["a", circular];
      const options = { responseConstraint: rarely(refused, [undefined]) };
      const label = `${method}(${show(given)?.slice(0, 300)}, ${options.responseConstraint})`;
      // The two echoes differ in what they put before the input.
      const end = async (reply) => {
        const size = await session.measureContextUsage(given);
        return reply.slice(reply.length - size);
      };
      const shown = method.startsWith("prompt") ? end : String;
      made = await attempt(label, (o) => session[method](given, o), options, shown);
    }
    const replied = method.startsWith("prompt") && made !== undefined;
    const growth = (each, index) =>
      replied && each === session ? "a turn" : each.contextUsage - before[index];
    log.push(`grew by ${sessions.map(growth)}`);
    if (made instanceof Model) {
      const inherited = method === "clone" ? session.contextUsage : 0;
      log.push(`uses ${made.contextUsage - inherited} of ${made.contextWindow}`);
      sessions.push(made);
    }
  }
  return log;
};
