"""A GPU that cannot be used, writes noise or is lost, and loads that cannot succeed.

There is no GPU to break here. So the adapter is a stand-in, and a worker that was asked for the GPU
is taken at its word: its tiny random model writes real noise, and it is really killed.
"""

import base64

import pytest

import ggufs

PREAMBLE = """
    import base64
    from dataclasses import replace
    import tertulia.main as main
    from tertulia.browser import device, ffi
    from tertulia.engines import worker
    from tertulia.engines.loading import Loader
    from tertulia.models import gguf
    from tertulia.models.catalog import Model
    from tertulia.models.settings import ModelSettings
    from tertulia.models.shelf import Weights
    from tertulia.session.errors import OperationError
    from tertulia.session.messages import user
    from tertulia.session.options import PromptOptions, SessionOptions

    data = base64.b64decode(encoded)
    async with main.app.shelf.store.stream(ffi.blob(data, "")) as stream:
        header = (await gguf.read("tiny", len(data), stream.read)).header()
    real_start, starts = worker.Worker.start, []

    async def start(blobs, tuning, progress):
        starts.append("gpu" if tuning.gpu else "cpu")
        started = await real_start(blobs, replace(tuning, gpu=False), progress)
        started.on_gpu = tuning.gpu
        return started

    worker.Worker.start = start

    async def load(gpu, wish="auto", content=data, context=512, name="Some GPU", **facts):
        starts.clear()
        blobs = [ffi.blob(content, "")]
        weights = Weights(Model("tiny", "Tiny", ()), replace(header, trained_context=2**30), blobs)
        here = replace(await device.probe(), gpu=gpu, gpu_name=name, **facts)
        settings = ModelSettings(context, wish)
        return await Loader(weights, settings, here, main.app.preferences, lambda _: None).load()

    async def answer(session):
        return (await session.prompt([user("hi")], PromptOptions(max_tokens=4))).tokens
"""
ADAPTER_WITHOUT_F16 = """
    navigator.gpu.requestAdapter = async () => ({ info: { description: "X" }, features: new Set() })
"""


@pytest.fixture(scope="module")
def app(open_shared_app, tmp_path_factory):
    [path] = ggufs.model(tmp_path_factory.mktemp("tiny") / "tiny.gguf", endless=True)
    app = open_shared_app(init=ADAPTER_WITHOUT_F16)
    app.py(PREAMBLE, encoded=base64.b64encode(path.read_bytes()).decode())
    return app


def test_without_shader_f16_the_model_runs_on_the_cpu_and_says_so(app):
    assert app.py("""
        found = (await device.probe()).gpu
        engine, runtime = await load(found, wish="gpu")
        tokens = await answer(await engine.create(SessionOptions()))
        runtime.close()
        [found, starts, engine.info.backend, tokens]
    """) == ["no-f16", ["cpu"], "cpu", 4]


def test_a_gpu_that_writes_noise_is_tried_once_and_left(app):
    visit = """
        engine, runtime = await load("ready")
        runtime.close()
        [starts, engine.info.backend]
    """
    assert app.py(visit) == [["gpu", "cpu"], "cpu"]
    assert app.py(visit) == [["cpu"], "cpu"]


def test_a_gpu_lost_in_use_costs_one_reply_and_the_session_goes_on_on_the_cpu(app):
    assert app.py("""
        engine, runtime = await load("ready", wish="gpu", name="Lost GPU")
        session = await engine.create(SessionOptions())
        await answer(session)
        before, usage = engine.info.backend, session.context_usage
        runtime.worker.wllama.proxy.worker.terminate()
        silence, worker.SILENCE = worker.SILENCE, 0.1
        try:
            failure = await answer(session)
        except OperationError as error:
            failure = error.key
        worker.SILENCE = silence
        kept, tokens = session.context_usage == usage, await answer(session)
        runtime.close()
        [before, failure, kept, tokens, engine.info.backend]
    """) == ["gpu", "engine.crashed", True, 4, "cpu"]


def test_thread_counts_are_timed_one_a_load_and_the_best_is_kept(app):
    visit = """
        engine, runtime = await load("none", cores=8, isolated=True)
        runtime.close()
        [len(starts), runtime.worker.tuning.threads, main.app.preferences.get("thread-speeds:tiny")]
    """
    loads, threads, speeds = app.py(visit)
    assert (loads, threads, list(speeds)) == (1, 6, ["6"])
    app.py("main.app.preferences.set('thread-speeds:tiny', {'6': 1e6})")
    loads, threads, speeds = app.py(visit)
    assert (loads, threads) == (2, 6)
    assert 0 < speeds["4"] < 1e6
    assert app.py(visit) == [1, 6, speeds]


@pytest.mark.parametrize("fault", ["content=data[:-5000]", "context=2**26"])
def test_a_load_that_cannot_succeed_fails_with_a_sentence(app, fault):
    said = app.py(f"""
        try:
            said = repr(await load("none", {fault}))
        except OperationError as error:
            said = str(error)
        said
    """)
    assert said.startswith("The model could not be loaded")
    app.errors.clear()  # the worker's own abort
