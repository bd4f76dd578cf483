// The shapes that Python cannot make: classes, promises and streams as Web IDL lays them out.
// Each call goes to tertulia/dropin/model.py with an outlet, through which Python answers.

const internal = Symbol();

export async function defineInterfaces(start) {
  class CreateMonitor extends EventTarget {
    constructor(...[key]) {
      if (key !== internal) throw new TypeError("Illegal constructor");
      super();
    }
  }

  class LanguageModel extends EventTarget {
    #invoke;
    #attribute;

    constructor(...[key, invoke, attribute]) {
      if (key !== internal) throw new TypeError("Illegal constructor");
      super();
      this.#invoke = invoke;
      this.#attribute = attribute;
      for (const proxy of [invoke, attribute]) unreachable.register(this, proxy);
    }

    static availability(...given) {
      return promised((outlet) => invokeStatic("availability", outlet, given));
    }

    static create(...given) {
      return promised((outlet) => invokeStatic("create", outlet, given));
    }

    get contextUsage() {
      return this.#attribute("contextUsage");
    }

    get contextWindow() {
      return this.#attribute("contextWindow");
    }

    get samplingMode() {
      return this.#attribute("samplingMode");
    }

    append(...given) {
      return promised((outlet) => this.#invoke("append", outlet, given), this);
    }

    clone(...given) {
      return promised((outlet) => this.#invoke("clone", outlet, given), this);
    }

    destroy() {
      this.#invoke("destroy", undefined, []);
    }

    measureContextUsage(...given) {
      return promised((outlet) => this.#invoke("measure", outlet, given), this);
    }

    prompt(...given) {
      return promised((outlet) => this.#invoke("prompt", outlet, given), this);
    }

    promptStreaming(...given) {
      return streamed((outlet) => this.#invoke("prompt", outlet, given), this);
    }
  }

  layOut(CreateMonitor, "CreateMonitor", "downloadprogress");
  layOut(LanguageModel, "LanguageModel", "contextoverflow");
  for (const name of ["append", "measureContextUsage", "prompt", "promptStreaming"]) {
    Object.defineProperty(LanguageModel.prototype[name], "length", { value: 1 });
  }

  const facade = {
    session: (invoke, attribute) => new LanguageModel(internal, invoke, attribute),
    monitor(callback) {
      const target = new CreateMonitor(internal);
      try {
        callback?.(target);
      } catch (thrown) {
        return { thrown };
      }
      const event = (loaded) =>
        new ProgressEvent("downloadprogress", { lengthComputable: true, loaded, total: 1 });
      return { report: (loaded) => target.dispatchEvent(event(loaded)) };
    },
  };
  const invokeStatic = await promised((outlet) => start(facade, outlet));
  return { LanguageModel, CreateMonitor };
}

const unreachable = new FinalizationRegistry((proxy) => proxy.destroy());

function outletFor(target, answers) {
  const fire = (type) => target.dispatchEvent(new Event(type));
  return { cancelled: undefined, fire, ...answers };
}

function promised(call, target) {
  return new Promise((resolve, reject) => {
    call(outletFor(target, { resolve, reject, refuse: reject }));
  });
}

// What Python refuses at the call is thrown. What it rejects breaks the stream.
function streamed(call, target) {
  const cancelling = new AbortController();
  const refusals = [];
  let controller;
  let open = true;
  const stream = new ReadableStream({
    start: (given) => void (controller = given),
    cancel: (reason) => cancelling.abort(reason),
  });
  call(
    outletFor(target, {
      cancelled: cancelling.signal,
      enqueue: (text) => void (open && text && controller.enqueue(text)),
      resolve: () => controller.close(),
      reject(error) {
        open = false;
        controller.error(error);
      },
      refuse: (error) => void refusals.push(error),
    }),
  );
  if (refusals.length) throw refusals[0];
  return stream;
}

function layOut(constructor, name, eventType) {
  const { prototype } = constructor;
  Object.defineProperty(constructor, "name", { value: name });
  Object.defineProperty(prototype, Symbol.toStringTag, { value: name, configurable: true });
  Object.defineProperties(prototype, eventHandler(constructor, eventType));
  for (const holder of [constructor, prototype]) {
    for (const key of Object.getOwnPropertyNames(holder)) {
      if (!["constructor", "length", "name", "prototype"].includes(key)) {
        Object.defineProperty(holder, key, { enumerable: true });
      }
    }
  }
}

// An on… attribute. Its listener keeps the place among the others that it had when first set.
function eventHandler(constructor, type) {
  const handlers = new WeakMap();
  function listener(event) {
    const handler = handlers.get(this);
    if (typeof handler === "function") handler.call(this, event);
  }
  function checked(target) {
    if (!(target instanceof constructor)) throw new TypeError("Illegal invocation");
    return target;
  }
  return Object.getOwnPropertyDescriptors({
    get [`on${type}`]() {
      return handlers.get(checked(this)) ?? null;
    },
    set [`on${type}`](handler) {
      const given = Object(handler) === handler;
      handlers.set(checked(this), given ? handler : null);
      this[given ? "addEventListener" : "removeEventListener"](type, listener);
    },
  });
}
