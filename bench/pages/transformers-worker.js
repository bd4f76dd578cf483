// Runs Transformers.js on WASM with all cores, and keeps its cache from one turn to the next.
const stopper = { interrupted: false };
let library, tokenizer, model, kept;

async function load({ folder }) {
  library = await import(`${folder}library/transformers.min.js`);
  const { env, AutoModelForCausalLM, AutoTokenizer } = library;
  const localModelPath = new URL(folder).pathname;
  Object.assign(env, { localModelPath, allowLocalModels: true, allowRemoteModels: false });
  Object.assign(env, { useBrowserCache: false, useWasmCache: false });
  const runtime = `${folder}library/ort-wasm-simd-threaded`;
  env.backends.onnx.wasm.wasmPaths = { mjs: `${runtime}.asyncify.mjs`, wasm: `${runtime}.asyncify.wasm` };
  env.backends.onnx.wasm.numThreads = navigator.hardwareConcurrency;
  tokenizer = await AutoTokenizer.from_pretrained("starter");
  model = await AutoModelForCausalLM.from_pretrained("starter", { device: "wasm", dtype: "q8" });
}

async function chat(messages, { max_tokens = 1024, ...sampling }) {
  const { Tensor, StoppingCriteria } = library;
  const text = tokenizer.apply_chat_template(messages, { tokenize: false, add_generation_prompt: true });
  if (!text.startsWith(kept?.text ?? "")) {
    await kept.cache.dispose();
    kept = null;
  }
  const ids = [...(kept?.ids ?? []), ...tokenizer.encode(text.slice(kept?.text.length))];
  const tensor = (values) => new Tensor("int64", values.map(BigInt), [1, values.length]);

  let isPrompt = true;
  const streamer = {
    put([tokens]) {
      if (!isPrompt) postMessage({ text: tokenizer.decode(tokens, { skip_special_tokens: true }) });
      isPrompt = false;
    },
    end() {},
  };
  class Stop extends StoppingCriteria {
    _call = () => [stopper.interrupted];
  }
  // WASM inference never yields to the event loop, so the stop message would wait for ever.
  const forward = Object.getPrototypeOf(model).forward.bind(model);
  model.forward = async (inputs) => {
    await scheduler.postTask(() => {}, { priority: "background" });
    return forward(inputs);
  };

  stopper.interrupted = false;
  const { sequences, past_key_values } = await model.generate({
    input_ids: tensor(ids),
    attention_mask: tensor(ids.map(() => 1)),
    past_key_values: kept?.cache,
    max_new_tokens: max_tokens,
    ...sampling,
    do_sample: true,
    stopping_criteria: new Stop(),
    return_dict_in_generate: true,
    streamer,
  });
  const all = sequences.tolist()[0].map(Number);
  kept = { ids: all, text: text + tokenizer.decode(all.slice(ids.length)), cache: past_key_values };
  return { used: all.length };
}

onmessage = async ({ data }) => {
  if (data.stop) return (stopper.interrupted = true);
  try {
    postMessage({ result: await (data.load ? load(data.load) : chat(data.messages, data.options)) });
  } catch (error) {
    postMessage({ error: String(error?.stack ?? error) });
  }
};
