"""Handing text and files to the person, and taking files from them."""

import asyncio

from tertulia.browser import ffi
from tertulia.browser.dom import el
from tertulia.browser.ffi import Js, JsException, js
from tertulia.errors import Problem

_DOWNLOAD_SECONDS = 60  # browsers read the address some time after the click


async def copy(text: str) -> None:
    try:
        await js.navigator.clipboard.writeText(text)
    except (JsException, AttributeError) as error:
        raise Problem("shell.copy_failed") from error


def save(name: str, data: str | bytes, mime: str) -> None:
    url = js.URL.createObjectURL(ffi.blob(data, mime))
    el("a", href=url, download=name).click()
    asyncio.get_event_loop().call_later(_DOWNLOAD_SECONDS, js.URL.revokeObjectURL, url)


def take_files(file_input: Js) -> list[Js]:
    """The chosen files. The input is emptied, so the same file can be chosen again."""
    files = list(file_input.files)
    file_input.value = ""
    return files
