"""The device report: what the browser offers, judged line by line.

Every line that fails says how to fix it. The report holds nothing that the person has written.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tertulia.i18n import Label, size, t
from tertulia.models.device import Device
from tertulia.models.store import Space

INPUT_TYPES = ("text", "image", "audio")
MEMBERS = ("availability", "create", "prompt", "promptStreaming", "append", "clone", "destroy")
CONTEXT_MEMBERS = ("measureContextUsage", "contextUsage", "contextWindow", "oncontextoverflow")
EXTRA_MEMBERS = ("params", "samplingMode", "temperature", "topK")
"""These are not shipped to ordinary pages, so their absence is no fault."""
_LITTLE_ROOM = 1e9


@dataclass(frozen=True)
class Native:
    """The states are `LanguageModel.availability`'s, or the name of the error that it threw."""

    languages: Mapping[str, str]
    inputs: Mapping[str, str]
    members: frozenset[str]
    window: float | None = None
    """Known only after a session was made, which needs the model to be there."""


@dataclass(frozen=True)
class Facts:
    browser: str
    version: str
    secure: bool
    native: Native | None
    device: Device
    space: Space
    free: float | None
    """Bytes, by the browser's estimate."""
    echo: bool = False


@dataclass(frozen=True)
class Line:
    name: str
    value: str
    fix: Label | None = None


Section = tuple[Label, list[Line]]


def judge(facts: Facts) -> list[Section]:
    about = [Line(t("lab.browser"), facts.browser), Line("Tertulia", facts.version)]
    return [
        (t("lab.native"), _native(facts)),
        (t("lab.hardware"), _hardware(facts.device)),
        (t("lab.storage"), _storage(facts.space, facts.free)),
        (t("lab.software"), about),
    ]


def markdown(sections: Sequence[Section]) -> str:
    lines = [f"## {t('lab.report_title')}"]
    for title, found in sections:
        lines += ["", f"### {title}", ""]
        for line in found:
            value = " ".join(line.value.replace("`", "'").split())
            lines.append(f"- {'❌' if line.fix else '✅'} {line.name}: `{value}`")
            lines += [f"  - {line.fix}"] if line.fix else []
    return "\n".join(lines) + "\n"


def _check(name: Label, holds: bool, fix: Label) -> Line:
    return Line(name, t("lab.yes") if holds else t("lab.no"), None if holds else fix)


def _native(facts: Facts) -> list[Line]:
    native = facts.native
    lines = [
        _check(t("lab.secure"), facts.secure, t("lab.fix_secure")),
        _check(t("lab.api"), native is not None, t("lab.fix_api")),
    ]
    if native is None:
        return lines
    base = native.inputs["text"]
    if facts.echo:
        lines.append(Line(t("lab.real_model"), t("lab.no"), t("lab.fix_echo")))
    for kind, state in native.inputs.items():
        lines.append(_state(t("lab.input_type", type=kind), state, base, t("lab.fix_input")))
    for tag, state in native.languages.items():
        lines.append(_state(t("lab.language", tag=tag), state, base, t("lab.fix_language")))
    wanted = MEMBERS + CONTEXT_MEMBERS
    present = [name for name in wanted + EXTRA_MEMBERS if name in native.members]
    lines.append(Line(t("lab.members"), ", ".join(present)))
    if missing := [name for name in wanted if name not in native.members]:
        lines.append(Line(t("lab.members_missing"), ", ".join(missing), t("lab.fix_members")))
    if extras := [name for name in EXTRA_MEMBERS if name not in native.members]:
        lines.append(Line(t("lab.members_trial"), ", ".join(extras)))
    if native.window is None:
        lines.append(Line(t("lab.window"), t("lab.unknown"), t("lab.fix_window")))
    else:
        lines.append(Line(t("lab.window"), t("lab.tokens", count=native.window)))
    return lines


def _state(name: Label, state: str, base: str, unsupported: Label) -> Line:
    """What fails only because there is no model at all points to the line that explains that."""
    if state == "available":
        return Line(name, state)
    if state == base and name.fields.get("type") != "text":
        return Line(name, state, t("lab.fix_as_text"))
    fixes = {"downloadable": t("lab.fix_downloadable"), "downloading": t("lab.fix_downloading")}
    other = t("lab.fix_unavailable") if state == base else unsupported
    return Line(name, state, fixes.get(state, other))


def _hardware(device: Device) -> list[Line]:
    fixes = {"none": t("lab.fix_no_gpu"), "software": t("lab.fix_software_gpu")}
    adapter = t("lab.none") if device.gpu == "none" else device.gpu_name or t("lab.unknown")
    threads = device.cores if device.isolated else 1
    memory = size(device.memory_gb * 1e9) if device.memory_gb else t("lab.unknown")
    return [
        Line(t("lab.adapter"), adapter, fixes.get(device.gpu)),
        _check(t("lab.f16"), device.f16, t("lab.fix_f16")),
        Line(
            t("lab.threads"),
            t("lab.threads_of", threads=threads, cores=device.cores),
            None if device.isolated else t("lab.fix_threads"),
        ),
        Line(t("lab.memory"), memory),
    ]


def _storage(space: Space, free: float | None) -> list[Line]:
    shown = t("lab.unknown") if free is None else size(free)
    little = free is not None and free < _LITTLE_ROOM
    return [
        _check(t("lab.lasting"), space.lasting, t("lab.fix_lasting")),
        Line(t("lab.free"), shown, t("lab.fix_free") if little else None),
        _check(t("lab.protected"), space.protected, t("lab.fix_protected")),
    ]
