"""A small square copy of a picture."""

from tertulia.browser import ffi
from tertulia.browser.ffi import Js, JsException, js

_SIDE = 160


async def thumbnail(file: Js) -> bytes:
    """A PNG of the top of a picture, where faces are. Empty if the file is no picture."""
    try:
        image = await js.createImageBitmap(file)
    except JsException:
        return b""
    side = min(image.width, image.height)
    canvas = js.OffscreenCanvas.new(_SIDE, _SIDE)
    pen = canvas.getContext("2d")
    pen.imageSmoothingQuality = "high"
    pen.drawImage(image, (image.width - side) / 2, 0, side, side, 0, 0, _SIDE, _SIDE)
    image.close()
    return await ffi.read(await canvas.convertToBlob())
