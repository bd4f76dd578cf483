"""A room's talk as a file. In Markdown, what was said is escaped, so it stays text."""

import json
import re

from tertulia.room.room import Room

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~&$]|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")


def markdown(room: Room) -> str:
    blocks = [f"# {_escape(room.name)}"]
    for line in room.lines:
        lead = "##" if line.kind == "topic" else f"**{_escape(line.speaker)}:**"
        blocks.append(f"{lead} {_escape(line.text)}")
    return "\n\n".join(blocks) + "\n"


def json_lines(room: Room) -> str:
    """One object for each thing said. Topics are left out, as nobody said them."""
    rows = (
        {"speaker": line.speaker, "text": line.text, **({"human": True} if human else {})}
        for line in room.lines
        if (human := line.kind == "human") or line.kind == "persona"
    )
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


def _escape(text: str) -> str:
    rows = (row.strip() for row in text.splitlines())
    return "\\\n".join(_MARKUP.sub(r"\\\g<0>", row) for row in rows if row)
