"""A picture from a file: as a model can take it, or as a small square copy."""

from tertulia.browser import ffi
from tertulia.browser.ffi import Js, JsException, js
from tertulia.errors import Problem
from tertulia.i18n import size
from tertulia.session.messages import Media

MAX_BYTES = 50_000_000
_LONGEST_SIDE = 1024  # models see no finer, and every pixel costs time
_THUMBNAIL_SIDE = 160


async def read_image(file: Js) -> Media:
    """Whatever the browser can decode becomes a JPEG: upright, on white, with no metadata."""
    if file.size > MAX_BYTES:
        raise Problem("playground.image_too_large", name=file.name, limit=size(MAX_BYTES))
    try:
        image = await js.createImageBitmap(file)
    except JsException as error:
        raise Problem("playground.not_an_image", name=file.name) from error
    return await encode_bitmap(image)


async def encode_bitmap(image: Js) -> Media:
    """This uses the `ImageBitmap` up."""
    scale = min(1, _LONGEST_SIDE / max(image.width, image.height))
    width, height = (max(1, round(side * scale)) for side in (image.width, image.height))
    canvas = js.OffscreenCanvas.new(width, height)
    pen = canvas.getContext("2d")
    pen.fillStyle, pen.imageSmoothingQuality = "white", "high"
    pen.fillRect(0, 0, width, height)
    pen.drawImage(image, 0, 0, width, height)
    image.close()
    encoded = await canvas.convertToBlob(type="image/jpeg", quality=0.92)
    return Media("image", "image/jpeg", await ffi.read(encoded))


async def thumbnail(file: Js) -> bytes:
    """A PNG of the top of a picture, where faces are. Empty if the file is no picture."""
    try:
        image = await js.createImageBitmap(file)
    except JsException:
        return b""
    side = min(image.width, image.height)
    canvas = js.OffscreenCanvas.new(_THUMBNAIL_SIDE, _THUMBNAIL_SIDE)
    pen = canvas.getContext("2d")
    pen.imageSmoothingQuality = "high"
    pen.drawImage(
        image, (image.width - side) / 2, 0, side, side, 0, 0, _THUMBNAIL_SIDE, _THUMBNAIL_SIDE
    )
    image.close()
    return await ffi.read(await canvas.convertToBlob())
