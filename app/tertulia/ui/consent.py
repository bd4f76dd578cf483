"""Asks before a model is downloaded."""

from collections.abc import Sequence

from tertulia.errors import Problem
from tertulia.i18n import size
from tertulia.ui import kit
from tertulia.ui.app import App, Declined


async def ask(app: App, languages: Sequence[str] = (), failure: Problem | None = None) -> str:
    model_id = app.host.selected or "starter"
    text = "" if model_id == "native" else size((await app.shelf.get(model_id)).bytes)
    if not await kit.confirm(model_id, text, "Download and start", "primary"):
        raise Declined
    return model_id
