"""From what a model wrote to what a persona says: at most three whole sentences, all its own.

Reasoning, name labels, other people's lines, stage directions, markup and emoji are taken out.
"""

import re
from collections.abc import Sequence

from tertulia.room.text import UNSPACED, one_line, sentences, weight

MOST_SENTENCES = 3
_ENOUGH = 130  # letters; no further sentence is begun after this

_REASONING = re.compile(
    r"<(think|thinking|thought|reasoning)>.*?(?:</\1>|\Z)|\A.*</think>", re.DOTALL | re.IGNORECASE
)
_CONTROL = re.compile(r"<\||</?(?:s|start_of_turn|end_of_turn)>|\[/?INST\]|```")
_ASIDE = r"(?:\s*[(（][^)）\n]{0,60}[)）])?"
_STRANGER = re.compile(rf"\n[\s*]*\w[\w ]{{0,24}}{_ASIDE}\**(?:[:：]|「)")
_DIRECTION = re.compile(
    r"(?:^|(?<=[.!?。！？]))\s*(?:\*[^*\n]+\*(?!\*)|[(（\[][^)）\]\n]*[)）\]])", re.MULTILINE
)
_MARKUP = re.compile(r"[*`]+|^\s*(?:#+|[-•>]|\d+\.)\s|</?[a-z][^<>\n]{0,40}>", re.MULTILINE)
_PICTURE = "\U0001f000-\U0001faff\u2600-\u27bf\u2b00-\u2bff\u231a-\u23ff\U000e0020-\U000e007f"
_EMOJI = rf"(?:[{_PICTURE}\ufe0f\u20e3]\u200d?)+"
_EMOJI_AS_STOP = re.compile(rf"(?<=\w) ?{_EMOJI}(?=\s*$|\s+[A-ZÄÖÜ])")
_QUOTE_PAIRS = {"「": "」", "“": "”", "„": "“", '"': '"'}


def clean(written: str, speaker: str, others: Sequence[str], stop: str = ".") -> str:
    """Empty if nothing usable is left. `stop` is the language's full stop."""
    return "".join(_kept(_spoken(written, speaker, others, stop)[0])).strip()


def complete(written: str, speaker: str, others: Sequence[str]) -> bool:
    """Whether more text could add nothing to the line, so that the model may be stopped."""
    text, ended = _spoken(written, speaker, others, ".")
    kept = _kept(text)
    full = len(kept) == MOST_SENTENCES or weight("".join(kept)) >= _ENOUGH
    return ended or (full and len(text) > len("".join(kept)) + 1)


def _kept(text: str) -> list[str]:
    kept: list[str] = []
    for sentence in sentences(text):
        if len(kept) == MOST_SENTENCES or weight("".join(kept)) >= _ENOUGH:
            break
        if any(character.isalnum() for character in sentence):
            kept.append(sentence)
    return kept


def _spoken(written: str, speaker: str, others: Sequence[str], stop: str) -> tuple[str, bool]:
    """The speaker's own words, and whether something that is not theirs came after."""
    text = _REASONING.sub("", written).strip()
    own = _label([speaker])
    # A model that ignores the prefix begins again with its label, perhaps after an opening.
    if labels := list(re.finditer(own, text[: 2 * len(speaker) + 100], re.IGNORECASE))[:2]:
        again = not sentences(text[labels[0].end() : labels[-1].start()])
        if not sentences(text[: labels[0].start()]):
            text = text[labels[-1 if again else 0].end() :].lstrip()
    ends = (_CONTROL, _STRANGER, re.compile(_label([speaker, *others]), re.IGNORECASE))
    cut = min((end.start() for pattern in ends if (end := pattern.search(text))), default=None)
    text, closed = _unquoted(_DIRECTION.sub("", text[:cut]).strip())
    text = _EMOJI_AS_STOP.sub(stop, _MARKUP.sub("", text))
    text = one_line(re.sub(_EMOJI, "", text))
    text = re.sub(rf" (?=[,.!?](?!\w))|(?<=[。！？、]) |(?<=[{UNSPACED}]) (?=[。！？])", "", text)
    text = re.sub(r"([!?！？])[!?！？]{2,}", r"\1", text).lstrip(",.:;、。 ")
    if closed and (text[-1:].isalnum() or text.endswith(",")):
        text = text.removesuffix(",") + stop
    return _without_own_name(text, speaker), closed or cut is not None


def _label(names: Sequence[str]) -> str:
    any_name = "|".join(map(re.escape, names))
    return rf"[*\[]*(?<![A-Za-z])(?:{any_name})[*\]]*{_ASIDE}[\s*]*(?:[:：]\**|(?=「))"


def _unquoted(text: str) -> tuple[str, bool]:
    """What is inside the quotation that a text begins with, and whether that was closed."""
    opener = text[:1]
    if opener not in _QUOTE_PAIRS:
        return text, False
    text, depth = text[1:].lstrip(opener), 0
    for index, character in enumerate(text):
        starts_word = not text[index - 1 : index].strip() and text[index + 1 : index + 2] != " "
        if character == opener and (opener != '"' or starts_word):
            depth += 1
        elif character == _QUOTE_PAIRS[opener] or (
            opener == '"' and character == "”" and not depth
        ):
            if not depth:
                return text[:index].rstrip(), True
            depth -= 1
        elif character == "“" and opener == '"':
            depth += 1
        elif character == "”" and depth:
            depth -= 1
    return text, False


def _without_own_name(text: str, speaker: str) -> str:
    """Small models call their listener by their own name. That form of address is dropped."""
    name = re.escape(speaker)
    text = re.sub(rf"(?:,|\b(?<=Oh)|\b(?<=Hey)) {name}(?=[,.!?]| -)", "", text)
    text = re.sub(rf"(^|[.!?] ){name}, (\w)", lambda found: found[1] + found[2].upper(), text)
    return text[:1].upper() + text[1:]
