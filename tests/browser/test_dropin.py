"""The drop-in beside Blink's own Prompt API, in one page, each over an echo model."""

import pytest

from guest import Guest, source

HELPERS = """
    window.Native = LanguageModel;
    window.outcome = (promise) => promise.then(() => "ok", (error) => error?.name ?? error);
"""


@pytest.fixture(scope="module")
def guest(open_shared_app, server, tmp_path_factory):
    guest = Guest(open_shared_app, server, tmp_path_factory.mktemp("guest"), echo=True)
    guest.js(HELPERS + source("call_sequences.js"))
    guest.install()
    assert guest.js("return LanguageModel === Native"), "a working one is left alone"
    guest.install(force=True).py(source("echo_runtime.py"))
    guest.js("for (const Model of [Native, LanguageModel]) await Model.create()")
    return guest


def both(guest, body):
    """What the body returns for Blink's `Model`, after checking that ours gives the same."""
    native, ours = (
        guest.js(f"const Model = {name}; {body}") for name in ("Native", "LanguageModel")
    )
    assert ours == native
    return native


def test_generated_sequences_of_calls(guest):
    script = "return Promise.all(Array.from({length: 80}, (_, n) => play(%s, n + 1)))"
    natives = guest.js(script % "Native")
    guest.app.errors.clear()  # Blink leaves some aborts unhandled
    ours = guest.js(script % "LanguageModel")
    for seed, (native, our) in enumerate(zip(natives, ours, strict=True), 1):
        assert our == native, f"seed {seed}"
    seen = str(natives)
    names = "Type Range Syntax NotSupported InvalidState QuotaExceeded Abort"
    assert all(f"{name}Error" in seen for name in names.split())


def test_the_interface_has_blinks_shape(guest):
    shape = both(
        guest,
        """
        const members = (holder) => Object.fromEntries(
            Object.entries(Object.getOwnPropertyDescriptors(holder))
                .filter(([name]) => name !== "samplingMode")
                .map(([name, d]) => [name, [d.enumerable, d.configurable, d.writable, !!d.get,
                    !!d.set, d.value?.length, d.value?.name]]));
        const session = await Model.create();
        session.oncontextoverflow = 5;
        return [members(Model), members(Model.prototype), `${session}`, Object.keys(session),
            session instanceof EventTarget, session.oncontextoverflow,
            await outcome((async () => new Model())()),
            await outcome((async () => Model.prototype.contextUsage)()),
            await outcome(Model.prototype.prompt.call({}, "a")),
            await outcome(session.prompt()), await outcome(Model.create.call(undefined))];
        """,
    )
    assert shape[2] == "[object LanguageModel]"


@pytest.mark.parametrize("loaded", [0, 1])
def test_a_creation_can_be_aborted_at_either_end_of_its_progress(guest, loaded):
    assert both(
        guest,
        f"""
        const controller = new AbortController(), heard = [];
        const monitor = (target) => target.addEventListener("downloadprogress", async (event) => {{
            heard.push(event.loaded);
            await null;
            if (event.loaded === {loaded}) controller.abort("why");
        }});
        const creation = Model.create({{ monitor, signal: controller.signal }});
        return [await outcome(creation), heard.at(-1)];
        """,
    ) == ["why", loaded]


def test_a_creations_signal_has_no_hold_on_the_session(guest):
    body = """
        const controller = new AbortController();
        const session = await Model.create({ signal: controller.signal });
        controller.abort();
        return outcome(session.prompt("a"));
    """
    assert both(guest, body) == "ok"


def test_calls_queue_and_overflow_comes_before_the_reply(guest):
    body = """
        const session = await Model.create(), heard = [];
        await session.append("a".repeat(700));
        session.oncontextoverflow = (event) => heard.push(event.target === session && event.type);
        await Promise.all(["b".repeat(350), "c"].map(
            (text) => session.prompt(text).then((reply) => heard.push(reply.at(-1)))));
        return [...new Set(heard)];
    """
    assert both(guest, body) == ["contextoverflow", "b", "c"]


def test_pictures_of_every_kind(guest):
    outcomes = both(
        guest,
        """
        const canvas = Object.assign(document.createElement("canvas"), { width: 3, height: 2 });
        canvas.getContext("2d").fillRect(0, 0, 1, 1);
        const blob = await new Promise((resolve) => canvas.toBlob(resolve));
        const bytes = new Uint8Array([0, ...new Uint8Array(await blob.arrayBuffer())]);
        const image = Object.assign(new Image(), { src: URL.createObjectURL(blob) });
        await image.decode();
        const values = [bytes, "text", new OffscreenCanvas(0, 0), canvas, blob, image,
            new ImageData(3, 2), await createImageBitmap(blob), bytes.subarray(1)];
        const results = [];
        for (const value of values) {
            const session = await Model.create({ expectedInputs: [{ type: "image" }] });
            const content = [{ type: "image", value }];
            results.push(await outcome(session.prompt([{ role: "user", content }])));
        }
        return results;
        """,
    )
    assert outcomes == ["InvalidStateError", "SyntaxError", "InvalidStateError", *["ok"] * 6]
    assert guest.py("[(m.mime, m.data[:2].hex()) for m in echo.media]") == [["image/jpeg", "ffd8"]]


def test_calls_that_the_echo_does_not_show(guest):
    """It crashes if destroyed in mid-call, and checks no constraint."""
    outcomes = guest.js("""
        const session = await LanguageModel.create();
        const prefixed = [{ role: "assistant", content: "b", prefix: true }];
        const refused = await Promise.all([
            session.prompt("a", { omitResponseConstraintInput: true }),
            session.prompt("a", { responseConstraint: { type: "soup" } }),
            session.prompt(prefixed, { responseConstraint: /a/ }),
        ].map(outcome));
        const running = [session.prompt("a"), session.append("a"), session.clone(),
            session.measureContextUsage("a"), Array.fromAsync(session.promptStreaming("a"))];
        session.destroy();
        return [...refused, ...await Promise.all(running.map(outcome))];
    """)
    assert outcomes == ["TypeError", *["NotSupportedError"] * 2, *["InvalidStateError"] * 5]


def test_a_cancelled_stream_leaves_the_session(guest):
    assert guest.js("""
        const session = await LanguageModel.create({ samplingMode: "creative" });
        for await (const _ of session.promptStreaming("a")) break;
        await session.append("bc");
        return [session.contextUsage, session.samplingMode];
    """) == [2, "creative"]


def test_a_download_needs_a_gesture(open_app, server, tmp_path):
    """Playwright's `evaluate` counts as a gesture, so the page does it all by itself."""
    html = """<script type="module">
        import { install } from "/tertulia/language-model.js";
        const unknown = await install({ model: "nonesuch" }).catch((error) => error.message);
        await install();
        const refusal = await LanguageModel.create().catch((error) => error.name);
        console.log("result", await LanguageModel.availability(), refusal, unknown);
    </script>"""
    requests = []
    guest = Guest(open_app, server, tmp_path, html)
    guest.page.on("request", lambda request: requests.append(request.url))
    said = guest.page.wait_for_event("console", lambda said: said.text.startswith("result")).text
    assert said.startswith("result downloadable NotAllowedError")
    assert "nonesuch" in said
    assert not [url for url in requests if url.endswith(".gguf")]
