"""The page's composition root."""

import js


async def main() -> None:
    js.document.documentElement.setAttribute("data-ready", "")
