"""Asks the browser for the facts of the device report. Nothing is downloaded or prompted."""

import asyncio
from contextlib import suppress

from tertulia.browser import ffi, site
from tertulia.browser.device import probe
from tertulia.browser.ffi import Js, JsException, js
from tertulia.lab import report
from tertulia.lab.report import Facts, Native
from tertulia.models.catalog import NATIVE_LANGUAGES
from tertulia.models.store import Space

_PATIENCE_SECONDS = 10
_ENGLISH = {"expectedOutputs": [{"type": "text", "languages": ["en"]}]}


async def survey(space: Space, *, echo: bool) -> Facts:
    free = None
    with suppress(AttributeError, JsException):
        estimate = await js.navigator.storage.estimate()
        free = estimate.quota - estimate.usage
    api = ffi.present(getattr(js, "LanguageModel", None))
    return Facts(
        browser=js.navigator.userAgent,
        version=site.current().version,
        secure=bool(js.isSecureContext),
        native=None if api is None else await _native(api),
        device=await probe(),
        space=space,
        free=free,
        echo=echo,
    )


async def _native(api: Js) -> Native:
    def speaking(tag: str) -> object:
        expected = [{"type": "text", "languages": [tag]}]
        return {"expectedInputs": expected, "expectedOutputs": expected}

    asked = {tag: speaking(tag) for tag in NATIVE_LANGUAGES}
    asked |= {kind: {"expectedInputs": [{"type": kind}], **_ENGLISH} for kind in report.INPUT_TYPES}
    answers = await asyncio.gather(*(_availability(api, options) for options in asked.values()))
    states = dict(zip(asked, answers, strict=True))
    holders, window = [api, getattr(api, "prototype", api)], None
    if states["text"] == "available" and (session := await _session(api)):
        holders.append(session)
        window = getattr(session, "contextWindow", None) or getattr(session, "inputQuota", None)
        session.destroy()
    names = report.MEMBERS + report.CONTEXT_MEMBERS + report.EXTRA_MEMBERS
    return Native(
        {tag: states[tag] for tag in NATIVE_LANGUAGES},
        {kind: states[kind] for kind in report.INPUT_TYPES},
        frozenset(name for name in names if any(js.Reflect.has(h, name) for h in holders)),
        window,
    )


async def _availability(api: Js, options: object) -> str:
    try:
        return str(await asyncio.wait_for(api.availability(ffi.to_js(options)), _PATIENCE_SECONDS))
    except JsException as error:
        return str(error.name)
    except TimeoutError:
        return "TimeoutError"


async def _session(api: Js) -> Js | None:
    with suppress(JsException, TimeoutError):
        return await asyncio.wait_for(api.create(ffi.to_js(_ENGLISH)), _PATIENCE_SECONDS)
    return None
