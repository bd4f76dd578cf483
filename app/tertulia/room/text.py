"""Words, sentences and names, in any script."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Scripts that put no space between words, as ranges for a character class."""

_SENTENCE_END = re.compile(
    r"""(?:[。！？]+|(?<!\b[A-Za-z])(?<!\b(?:Mr|Ms|Dr|St|vs|Nr|ca))(?<!\bMrs)(?<!\bbzw)\.+"""
    rf"""|[!?…]+)["'”’“»«)」』）]*(?:(?<=[。！？」』）])|(?=\s|$|[{UNSPACED}]))"""
)
_LAST_STOP = re.compile(r"(?:\bI|\b[A-Z])\.$")
_WORD = re.compile(rf"[{UNSPACED}]{{1,2}}|[^\W{UNSPACED}]+(?:['’]\w+)?")
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")
_ACCENTS = re.compile("[\u0300-\u036f]")
_HONORIFIC = re.compile("さん|ちゃん|くん|君|様|さま|先生|先輩")
_PAUSES = ",.!?:;@、。"


def one_line(text: str) -> str:
    """With single spaces, and without control characters or lone surrogates."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def fold(text: str) -> str:
    """For comparing: without case, accents or the difference between half and full width."""
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", plain).casefold().replace("’", "'")


def weight(text: str) -> int:
    """Length as it feels to a reader: one Japanese character says as much as three letters."""
    return sum(3 if character > "\u2e7f" else 1 for character in text)


def words(text: str) -> list[str]:
    """Folded. In a script without spaces, two characters count as a word."""
    return _WORD.findall(fold(text))


def sentences(text: str) -> list[str]:
    """The whole sentences, each with the space before it. An unfinished rest is left out."""
    found, start = [], 0
    for end in _SENTENCE_END.finditer(text):
        found.append(text[start : end.end()])
        start = end.end()
    return [*found, text[start:]] if _LAST_STOP.search(text, start) else found


def clip(text: str, limit: int) -> str:
    """At most `limit` characters, ending with a sentence if that keeps half of them."""
    if len(text) <= limit:
        return text
    whole = "".join(sentences(text[:limit]))
    return whole if len(whole) > limit // 2 else text[:limit]


def addressed(text: str, names: Sequence[str]) -> str | None:
    """Whom a text speaks to: a name set off by punctuation, or else the first one in it."""
    folded = _HONORIFIC.sub("", fold(text))
    found = [
        (not _set_off(folded, start, start + len(form)), start, -len(form), name)
        for name in names
        for form in _forms(name)
        for start in _places(folded, form)
    ]
    return min(found)[-1] if found else None


def _forms(name: str) -> set[str]:
    """The whole name, and each part that is long enough to be no article."""
    whole = _HONORIFIC.sub("", fold(name)) or fold(name)
    return {whole, *(part for part in re.split("[ ・]", whole) if weight(part) > 3)}


def _places(text: str, form: str) -> Iterator[int]:
    for match in re.finditer(re.escape(form), text):
        before, after = text[match.start() - 1 : match.start()], text[match.end() :][:1]
        if not _joined(before, form[0]) and not _joined(after, form[-1]):
            yield match.start()


def _joined(neighbour: str, edge: str) -> bool:
    """Whether two characters are of one word. Particles attach to hiragana, Hangul and Thai."""
    if not (neighbour.isalnum() and edge.isalnum()):
        return False
    script = _script(edge)
    return script == _script(neighbour) and script not in ("HIRAGANA", "HANGUL", "THAI")


def _script(character: str) -> str:
    return re.split("[ -]", unicodedata.name(character, ""))[0]


def _set_off(text: str, start: int, end: int) -> bool:
    before, after = text[max(0, start - 2) : start].strip()[-1:], text[end : end + 2].strip()[:1]
    return before == "@" or (before in _PAUSES and after in _PAUSES)
