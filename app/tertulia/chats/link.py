"""A set-up in the fragment of a URL, which browsers never send to a server."""

import base64
import json

from tertulia.chats.formats import setup_from_json, setup_to_json
from tertulia.chats.setup import Setup
from tertulia.errors import Problem

START = "#playground?setup="
VERSION = 1
MAX_LENGTH = 1_000_000


def to_fragment(setup: Setup) -> str:
    text = json.dumps({"version": VERSION, **setup_to_json(setup)}, ensure_ascii=False)
    fragment = START + base64.urlsafe_b64encode(text.encode(errors="replace")).decode().rstrip("=")
    if len(fragment) > MAX_LENGTH:
        raise Problem("setup.link_too_long", limit=MAX_LENGTH)
    return fragment


def from_fragment(fragment: str) -> Setup:
    if len(fragment) > MAX_LENGTH:
        raise Problem("setup.link_too_long", limit=MAX_LENGTH)
    try:
        data = json.loads(base64.urlsafe_b64decode(fragment.removeprefix(START) + "=="))
        newer = data["version"] > VERSION
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise Problem("setup.link_damaged") from error
    if newer:
        raise Problem("setup.link_newer")
    return setup_from_json(data)
