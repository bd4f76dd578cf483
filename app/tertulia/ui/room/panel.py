"""The room's settings, beside the talk."""

from collections.abc import Callable

from tertulia.browser import transfer
from tertulia.browser.dom import Event, Handler, el, find
from tertulia.browser.ffi import Js
from tertulia.chats.transcript import file_name
from tertulia.errors import Problem
from tertulia.i18n import t
from tertulia.room import transcript
from tertulia.room.current import Rooms
from tertulia.room.moderator import TOPIC_LIMIT, Moderator
from tertulia.room.pace import PACES
from tertulia.room.persona import NAME_LIMIT
from tertulia.ui import kit
from tertulia.ui.app import App
from tertulia.ui.room.company import Company

BACKGROUND = "room_background"
"""The preference for going on while the tab is hidden."""


class Panel:
    def __init__(
        self, app: App, rooms: Rooms, moderator: Callable[[], Moderator], close: Handler
    ) -> None:
        self._app, self._rooms, self._moderator = app, rooms, moderator
        self._drawn: tuple[object, ...] = ()
        self._company = Company(app, rooms, lambda persona: moderator().ask(persona))
        self._topic = el("input", maxlength=TOPIC_LIMIT, placeholder=t("room.topic_hint"))
        self._wander = kit.checkbox(t("room.wander"), self._set_wander)
        paces = [(pace, t(f"room.pace_{pace}")) for pace in PACES]
        self._pace = kit.select(paces, rooms.current.pace, self._set_pace)
        name = el("input", maxlength=NAME_LIMIT, on_change=self._set_name)
        self._name = kit.Field(t("room.your_name"), name)
        background = bool(app.preferences.get(BACKGROUND))
        self.root: Js = el(
            "aside.panel",
            el(
                "header",
                el("h2", t("room.settings")),
                kit.icon_button(t("shell.close"), close, "x"),
            ),
            self._company.root,
            el(
                "form.field",
                kit.field(t("room.topic"), self._topic),
                el(
                    "div.row",
                    kit.button(t("room.set_topic"), None, kind="small"),
                    kit.button(t("room.fresh_topic"), self._fresh_topic, "shuffle", "small"),
                ),
                self._wander,
                on_submit=self._set_topic,
            ),
            el(
                "div.field",
                kit.field(t("room.pace"), self._pace),
                kit.checkbox(t("room.background"), self._set_background, checked=background),
            ),
            self._name.root,
            el(
                "section.field",
                el("h3", t("room.download")),
                el(
                    "div.row",
                    _download("Markdown", self._save_markdown),
                    _download("JSON Lines", self._save_json_lines),
                ),
            ),
            aria_label=t("room.settings"),
        )

    def draw(self) -> None:
        self._company.draw()
        room = self._rooms.current
        settings = room.id, room.topic, room.wander, room.pace, room.visitor
        if settings == self._drawn:
            return
        self._drawn = settings
        self._pace.value = room.pace
        find("input", self._wander).checked = room.wander
        for box, text in ((self._topic, room.topic), (self._name.control, room.visitor)):
            if not box.matches(":focus"):  # a new topic must not overwrite what is being typed
                box.value = text

    def _set_topic(self, _event: Event) -> None:
        self._moderator().set_topic(self._topic.value)

    def _fresh_topic(self, _event: Event) -> None:
        self._moderator().set_topic()

    def _set_wander(self, event: Event) -> None:
        self._rooms.current.update(wander=bool(event.target.checked))

    def _set_pace(self, event: Event) -> None:
        self._rooms.current.update(pace=event.target.value)

    def _set_background(self, event: Event) -> None:
        self._app.preferences.set(BACKGROUND, bool(event.target.checked))

    def _set_name(self, event: Event) -> None:
        try:
            self._rooms.current.name_visitor(event.target.value)
        except Problem as refusal:
            self._name.note(refusal.label, mistake=True)
        else:
            self._name.note()

    def _save_markdown(self, _event: Event) -> None:
        room = self._rooms.current
        transfer.save(file_name(room.name, "md"), transcript.markdown(room), "text/markdown")

    def _save_json_lines(self, _event: Event) -> None:
        room = self._rooms.current
        transfer.save(
            file_name(room.name, "jsonl"), transcript.json_lines(room), "application/jsonl"
        )


def _download(form: str, save: Handler) -> Js:
    return kit.button(form, save, "download", "small", aria_label=t("room.download_as", form=form))
