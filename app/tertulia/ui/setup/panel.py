"""Edits everything in a `Setup` but its system prompt. What an engine cannot do is disabled."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tertulia.browser.dom import Event, el, fill, find, update
from tertulia.browser.ffi import Js
from tertulia.chats.setup import EXAMPLE_CONSTRAINTS, Setup
from tertulia.errors import Problem
from tertulia.i18n import t
from tertulia.session.builtin_tools import BUILT_IN
from tertulia.session.options import SAMPLING_MODES
from tertulia.session.protocol import Ability
from tertulia.ui import kit

_NUMBERS: dict[Ability, tuple[type[float], float, float, str]] = {
    "temperature": (float, 0, 2, "any"),
    "top_k": (int, 1, 1000, "1"),
    "seed": (int, 0, 2**32 - 2, "1"),
}


class SetupPanel:
    def __init__(self, setup: Callable[[], Setup], on_change: Callable[[Setup], object]) -> None:
        self._setup, self._on_change = setup, on_change
        self._drawn: Setup | None = None
        self._abilities: frozenset[Ability] | None = None
        modes = ((mode, t(f"setup.mode_{mode}")) for mode in SAMPLING_MODES)
        self._mode = kit.Field(t("setup.mode"), kit.select(modes, "balanced", self._on_mode))
        self._numbers = {name: self._number_field(name) for name in _NUMBERS}
        self._sampling_note = el("p.hint")
        box = el("textarea.mono", rows=5, spellcheck="false", on_input=self._on_constraint)
        self._constraint = kit.Field(t("setup.constraint"), box, t("setup.constraint_hint"))
        prefix = el("textarea", rows=1, on_input=self._on_prefix)
        self._prefix = kit.Field(t("setup.prefix"), prefix, t("setup.prefix_hint"))
        self._examples = el("div.stack")
        self._tools = [
            kit.checkbox(t(f"setup.tool_{n}"), self._on_tools, value=n) for n in BUILT_IN
        ]
        self._think = kit.checkbox(t("setup.think"), self._on_think)
        self._think_note = el("p.hint")
        self.root: Js = el("div.setup", self._sections())

    def draw(self, abilities: frozenset[Ability]) -> None:
        """Call it when the set-up or the engine may have changed."""
        setup = self._setup()
        if abilities != self._abilities:
            self._abilities = abilities
            self._draw_abilities(abilities)
            self._check_constraint()
        if setup != self._drawn:
            self._drawn = setup
            self._draw_values(setup)
            self._check_constraint()

    def _number_field(self, name: Ability) -> kit.Field:
        _, low, high, step = _NUMBERS[name]
        box = el("input", type="number", name=name, min=low, max=high, step=step)
        update(box, placeholder=t("setup.automatic"), on_input=self._on_number)
        return kit.Field(t(f"setup.{name}"), box)

    def _sections(self) -> list[Js]:
        presets = (
            kit.button(t(f"setup.example_{name}"), self._on_preset, kind="small", value=name)
            for name in EXAMPLE_CONSTRAINTS
        )
        add = kit.button(t("setup.add_example"), self._add_example, "plus", "small")
        numbers = el("div.setup-numbers", (field.root for field in self._numbers.values()))
        return [
            el("section", self._constraint.root, el("div.row", presets)),
            el("section", self._prefix.root),
            _group(t("setup.examples"), t("setup.examples_hint"), self._examples, el("div", add)),
            el("section", self._mode.root, numbers, self._sampling_note),
            _group(t("setup.tools"), t("setup.tools_hint"), el("div", self._tools)),
            el("section", self._think, self._think_note),
        ]

    def _draw_abilities(self, abilities: frozenset[Ability]) -> None:
        self._mode.disable("" if "mode" in abilities else t("setup.no_mode"))
        for name, field in self._numbers.items():
            field.control.disabled = name not in abilities
        fill(self._sampling_note, None if abilities >= set(_NUMBERS) else t("setup.no_numbers"))
        find("input", self._think).disabled = "think" not in abilities
        fill(self._think_note, None if "think" in abilities else t("setup.no_think"))

    def _draw_values(self, setup: Setup) -> None:
        self._mode.control.value = setup.sampling.mode
        for name, field in self._numbers.items():
            value = getattr(setup.sampling, name)
            field.control.value = "" if value is None else str(value)
            field.note()
        self._constraint.control.value = setup.constraint
        self._prefix.control.value = setup.prefix
        for label in self._tools:
            box = find("input", label)
            box.checked = box.value in setup.tools
        find("input", self._think).checked = setup.think
        fill(self._examples, (self._example(at, pair) for at, pair in enumerate(setup.examples)))

    def _example(self, at: int, pair: tuple[str, str]) -> Js:
        boxes = []
        for text, label in zip(
            pair, (t("setup.example_asks"), t("setup.example_reply")), strict=True
        ):
            boxes.append(el("textarea", rows=1, aria_label=label, placeholder=label))
            update(boxes[-1], on_input=self._on_examples)
            boxes[-1].value = text
        remove = kit.icon_button(t("setup.remove_example"), self._remove_example, "trash-2")
        return el("div.example", boxes, remove, data_key=at)

    def _check_constraint(self) -> None:
        setup = self._setup()
        try:
            checked = setup.check_constraint(enforced="samplers" in (self._abilities or ()))
        except Problem as problem:
            self._constraint.note(problem.label, mistake=True)
        else:
            self._constraint.note(t("setup.constraint_valid") if checked else "")

    def _change(self, *, redraw: bool = False, **fields: Any) -> None:
        """The control that the person is using already shows the change."""
        setup = replace(self._setup(), **fields)
        self._drawn = setup
        self._on_change(setup)
        if redraw:
            self._draw_values(setup)
        if fields.keys() & {"constraint", "prefix"}:
            self._check_constraint()

    def _on_mode(self, event: Event) -> None:
        self._change(sampling=replace(self._setup().sampling, mode=event.target.value))

    def _on_number(self, event: Event) -> None:
        box = event.target
        kind, low, high, _ = _NUMBERS[box.name]
        valid = box.validity.valid
        mistake = "" if valid else t("setup.out_of_range", low=low, high=high)
        self._numbers[box.name].note(mistake, mistake=not valid)
        value: dict[str, Any] = {box.name: kind(box.valueAsNumber) if valid and box.value else None}
        self._change(sampling=replace(self._setup().sampling, **value))

    def _on_constraint(self, event: Event) -> None:
        self._change(constraint=event.target.value)

    async def _on_preset(self, event: Event) -> None:
        if self._setup().constraint.strip() not in ("", *EXAMPLE_CONSTRAINTS.values()):
            question = t("setup.constraint"), t("setup.replace_question"), t("setup.replace")
            if not await kit.confirm(*question):
                return
        self._change(constraint=EXAMPLE_CONSTRAINTS[event.target.value], redraw=True)

    def _on_prefix(self, event: Event) -> None:
        self._change(prefix=event.target.value)

    def _on_tools(self, _event: Event) -> None:
        boxes = (find("input", label) for label in self._tools)
        self._change(tools=tuple(box.value for box in boxes if box.checked))

    def _on_think(self, event: Event) -> None:
        self._change(think=event.target.checked)

    def _on_examples(self, _event: Event) -> None:
        texts = [box.value for box in self._examples.querySelectorAll("textarea")]
        self._change(examples=tuple(zip(texts[::2], texts[1::2], strict=True)))

    def _add_example(self, _event: Event) -> None:
        self._change(examples=(*self._setup().examples, ("", "")), redraw=True)
        find("textarea", self._examples.lastElementChild).focus()

    def _remove_example(self, event: Event) -> None:
        examples = list(self._setup().examples)
        del examples[int(event.key)]
        self._change(examples=tuple(examples), redraw=True)
        find("button", self._examples.nextElementSibling).focus()


def _group(title: str, hint: str, *content: Js) -> Js:
    return el(
        "section", el("h3", title), el("p.hint", hint), content, role="group", aria_label=title
    )
