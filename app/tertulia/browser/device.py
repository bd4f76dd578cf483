"""What the browser says of this device. It is asked once."""

import re

from tertulia.browser.ffi import JsException, js, present, to_js
from tertulia.models.device import Device, Gpu

_device: Device | None = None


def is_mobile() -> bool:
    """Phones and tablets. An iPad calls itself a Mac, but no Mac has a touch screen."""
    agent = js.navigator.userAgent
    is_ipad = "Macintosh" in agent and js.navigator.maxTouchPoints > 1
    return bool(is_ipad or re.search("Mobi|Android", agent))


async def probe() -> Device:
    global _device
    if _device is None:
        gpu, gpu_name, f16 = await _gpu()
        _device = Device(
            cores=int(js.navigator.hardwareConcurrency or 1),
            memory_gb=getattr(js.navigator, "deviceMemory", None),
            mobile=is_mobile(),
            isolated=bool(js.crossOriginIsolated),
            gpu=gpu,
            gpu_name=gpu_name,
            f16=f16,
        )
    return _device


async def _gpu() -> tuple[Gpu, str, bool]:
    try:
        options = to_js({"powerPreference": "high-performance"})
        adapter = present(await js.navigator.gpu.requestAdapter(options))
    except (AttributeError, JsException):
        adapter = None
    if adapter is None or not hasattr(adapter, "info"):
        return "none", "", False
    info = adapter.info
    name = info.description or f"{info.vendor} {info.architecture}".strip()
    f16 = bool(adapter.features.has("shader-f16"))
    if any(getattr(source, "isFallbackAdapter", False) for source in (info, adapter)):
        return "software", name, f16
    return "ready" if f16 else "no-f16", name, f16
