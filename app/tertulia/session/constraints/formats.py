"""The string formats of JSON Schema that can be enforced, each as a pattern."""

from tertulia.session.constraints import regex
from tertulia.session.constraints.terms import Term
from tertulia.session.errors import NotSupportedError

_FOURTH = "(?:0[48]|[2468][048]|[13579][26])"
_YEAR = r"(?:[1-9]\d{3}|0[1-9]\d\d|00[1-9]\d|000[1-9])"
_LATE = "(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31"
_DAY = rf"(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1\d|2[0-8])|{_LATE})"
_DATE = rf"(?:{_YEAR}-{_DAY}|(?:\d\d{_FOURTH}|{_FOURTH}00)-02-29)"
_CLOCK = r"(?:[01]\d|2[0-3]):[0-5]\d"
_TIME = rf"{_CLOCK}:[0-5]\d(?:\.\d{{1,9}})?(?:Z|[+-]{_CLOCK})"
_HOURS = r"T(?:\d+H(?:\d+M(?:\d+S)?)?|\d+M(?:\d+S)?|\d+S)"
_DAYS = r"(?:\d+Y(?:\d+M(?:\d+D)?)?|\d+M(?:\d+D)?|\d+D)"
_LABEL = "[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?"
_ATOM = r"[\w!#$%&'*+/=?^`{|}~-]+"
_BYTE = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_HEX = "[0-9a-fA-F]"
_GROUP = f"{_HEX}{{1,4}}"
_SAFE = rf"(?:[\w.~!$&'()*+,;=-]|%{_HEX}{{2}})"
_STEP = f"(?:{_SAFE}|[:@])"
_HOST = rf"//(?:(?:{_SAFE}|:)*@)?{_SAFE}+(?::\d*)?"
_PATH = f"(?:{_HOST}|(?:/|///)?{_STEP}+)(?:/{_STEP}*)*"
_URI = rf"[a-zA-Z][a-zA-Z0-9+.-]*:{_PATH}(?:\?(?:{_STEP}|[/?])*)?(?:#(?:{_STEP}|[/?])*)?"


def _groups(most: int) -> str:
    return f"(?:{_GROUP}(?::{_GROUP}){{0,{most - 1}}})?" if most else ""


_SHORTENED = "|".join(f"{_groups(left)}::{_groups(7 - left)}" for left in range(8))

PATTERNS = {
    "date": _DATE,
    "time": _TIME,
    "date-time": f"{_DATE}T{_TIME}",
    "duration": rf"P(?:{_DAYS}(?:{_HOURS})?|{_HOURS}|\d+W)",
    "email": rf"{_ATOM}(?:\.{_ATOM})*@{_LABEL}(?:\.{_LABEL})+",
    "hostname": rf"{_LABEL}(?:\.{_LABEL})*",
    "ipv4": rf"{_BYTE}(?:\.{_BYTE}){{3}}",
    "ipv6": f"{_GROUP}(?::{_GROUP}){{7}}|{_SHORTENED}",
    "uri": _URI,
    "uuid": f"{_HEX}{{8}}(?:-{_HEX}{{4}}){{3}}-{_HEX}{{12}}",
}


def term(name: str) -> Term:
    if name not in PATTERNS:
        raise NotSupportedError("constraints.format", format=name, known=", ".join(PATTERNS))
    return regex.anywhere(f"^(?:{PATTERNS[name]})$")
