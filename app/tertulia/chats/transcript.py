"""A chat's visible path as Markdown, and the name of an exported file.

Each message is a block quote, so none can pose as another or leave a code fence open. Outside code,
HTML and images are escaped: opening the export runs nothing and fetches nothing.
"""

import re
from collections.abc import Iterator

from tertulia.chats.chat import Chat, Entry
from tertulia.i18n import t

_FENCE = re.compile(r"( *)(`{3,}(?!.*`)|~{3,})")
# A link's address can swallow a backtick, so what follows a closing bracket is not surely code.
_SPAN = r"(?<!`)`(?![^`)\]]*[)\]][^`]*(?:<|!\[))[^`|]+`(?!`)"
_ACTIVE = re.compile(rf"\\.|{_SPAN}|([<`]|~(?=~~)|(?<=!)\[)")
_NAME_LENGTH = 60


def file_name(title: str, extension: str) -> str:
    stem = re.sub(r'[\s\x00-\x1f<>:"/\\|?*.\u202a-\u202e\u2066-\u2069]+', " ", title)
    return f"{stem[:_NAME_LENGTH].strip() or 'Tertulia'}.{extension}"


def markdown(chat: Chat, title: str) -> str:
    blocks = [f"# {_inline(title)}"]
    if chat.setup.system.strip():
        blocks += [f"## {t('store.md_system')}", _quote(chat.setup.system)]
    for entry in chat.path:
        blocks += ["---"] if entry.role == "break" else _message(entry)
    return "\n\n".join(blocks) + "\n"


def _message(entry: Entry) -> Iterator[str]:
    speaker = t("store.md_user") if entry.role == "user" else t("store.md_assistant")
    yield f"## {speaker} ({_inline(entry.model)})" if entry.model else f"## {speaker}"
    if entry.images:
        yield f"*{t('store.md_images', count=len(entry.images))}*"
    for call in entry.calls:
        yield "- " + _inline(f"{call.name}({call.arguments}) → {call.result}")
    yield _quote(entry.text)
    if entry.state != "whole":
        yield f"*{t('store.md_unfinished')}*"


def _inline(text: str) -> str:
    return re.sub(r"[\\`*_<\[\]#&]", r"\\\g<0>", " ".join(text.split()))


def _quote(text: str) -> str:
    return "\n".join(f"> {line}" if line else ">" for line in _harmless(text))


def _harmless(text: str) -> Iterator[str]:
    """A block of code moves to the margin, the one place where every reader sees its fence."""
    lines = iter(re.split(r"\r\n|[\r\n]", text))
    for line in lines:
        if not (opening := _FENCE.match(line)):
            yield _ACTIVE.sub(lambda found: f"\\{found[1]}" if found[1] else found[0], line)
            continue
        indent, fence = opening.groups()
        closing = re.compile(rf" {{0,{len(indent) + 3}}}{fence}{fence[0]}*\s*")
        code = []
        for row in lines:
            if closing.fullmatch(row):
                break
            code.append(row.removeprefix(indent))
        longer = fence[0] + max(re.findall(f"{fence[0]}*", "\n".join(code)), key=len)
        fence = max(fence, longer)
        yield from (f"{fence}{line[opening.end() :]}", *code, fence)
