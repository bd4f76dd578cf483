"""What a person means by a pasted address: something on the hub, or a file somewhere else."""

import re
import unicodedata
from dataclasses import dataclass
from urllib.parse import SplitResult, parse_qs, unquote, urlsplit

from tertulia.models.gguf import UnusableError

_HUB_HOSTS = ("huggingface.co", "hf.co")
_LOOPBACK = ("localhost", "127.0.0.1")
_NOT_MODELS = ("datasets", "spaces", "collections", "docs", "papers", "blog")
_REPO = re.compile(r"([\w.-]+/[\w.-]+?)(?:\.git)?(?::([\w.-]+))?(?:/(.*))?", re.ASCII)
_PLACE = re.compile(r"(?:tree|blob|resolve|raw)/(refs/\w+/[^/]+|[^/]+)/?(.*)")
_COMMAND = re.compile(r"(?:ollama (?:run|pull)|\S*llama\S* .*?-hf|git clone) +(\S+)")


@dataclass(frozen=True)
class HubAddress:
    repo: str
    revision: str = "main"
    path: str = ""
    """A file or a folder."""
    quantisation: str = ""


def parse(pasted: str) -> HubAddress | str:
    """A place on the hub, or else the URL of a file."""
    text = pasted.strip().strip("<>\"'`“”„「」\u200b\ufeff").strip()
    if not text.startswith("http"):
        text = unicodedata.normalize("NFKC", text)  # typed in full-width letters
    if command := _COMMAND.match(text):
        text = command[1]
    if "://" not in text:
        has_host = re.match(r"[^/]*[.:][^/]*/.+(/|\.gguf)|(www\.)?(hf|huggingface)\.co", text, re.I)
        text = f"https://{text}" if has_host else f"hf://{text}"
    text = re.sub("^hf://(models/)?", "https://hf.co/", text)
    try:
        url = urlsplit(text)
    except ValueError as error:
        raise UnusableError("models.bad_address") from error
    host = (url.hostname or "").removeprefix("www.")
    if host in _HUB_HOSTS and url.path.strip("/").partition("/")[0] not in _NOT_MODELS:
        return _on_hub(url)
    if not host or url.username or url.scheme not in ("http", "https"):
        raise UnusableError("models.bad_address")
    if url.scheme == "http" and host not in _LOOPBACK:
        raise UnusableError("models.not_https")
    return url._replace(fragment="").geturl()


def _on_hub(url: SplitResult) -> HubAddress:
    found = _REPO.fullmatch(url.path.strip("/"))
    if not found:
        raise UnusableError("models.bad_address")
    repo, quantisation, rest = found.groups("")
    place = _PLACE.fullmatch(rest)
    revision, path = place.groups() if place else ("main", rest if rest.endswith(".gguf") else "")
    shown = parse_qs(url.query).get("show_file_info", [unquote(path)])[0]
    return HubAddress(repo, unquote(revision), shown, quantisation)
