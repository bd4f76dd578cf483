"""Firefox, with the real starter. Its WebGPU runs on lavapipe: a true GPU path, and a slow one."""

import pytest

from firefox import launch

ENTER = "\ue007"
WHOLE = "[not(@aria-busy='true')]"
RUNNING = "import tertulia.main as m; vars(m.app.host.engine.info)"


@pytest.fixture(scope="module")
def firefox(site_url, tmp_path_factory):
    with launch(tmp_path_factory.mktemp("firefox")) as browser:
        browser.open(f"{site_url}?model=starter")
        yield browser


def test_a_chat_runs_on_the_cpu_beside_a_software_gpu(firefox):
    firefox.type("//textarea[@id='message']", f"What is the capital of France?{ENTER}")
    firefox.press("Download and start")
    assert "Paris" in firefox.text(f"//article[@data-role='assistant']{WHOLE}//*[@data-text]")
    device = firefox.py("from tertulia.browser.device import probe; vars(await probe())")
    assert (device["gpu"], device["isolated"]) == ("software", True)
    assert firefox.py(RUNNING)["backend"] == "cpu"


def test_a_persona_speaks_in_the_room(firefox):
    firefox.press("Room")
    firefox.press("Start")
    line = firefox.text(f"//article[@data-speaker]{WHOLE}//*[@data-text]")
    firefox.press("Pause")
    assert len(line.split()) > 1


def test_webgpu_holds_the_model_and_answers_right(firefox):
    backend, answer = firefox.py(
        """
        import tertulia.main as m
        from tertulia.models.settings import ModelSettings
        from tertulia.session.messages import assistant, user
        from tertulia.session.options import PromptOptions, Sampling, SessionOptions

        m.app.shelf.configure("starter", ModelSettings(512, "gpu"))
        engine = await m.app.host.open("starter")
        session = await engine.create(SessionOptions(sampling=Sampling(temperature=0)))
        asked = [user("Capital of France?"), assistant("The capital of France is", prefix=True)]
        reply = await session.prompt(asked, PromptOptions(max_tokens=1))
        engine.info.backend, reply.text
        """
    )
    assert backend == "gpu"
    assert "Paris" in answer
