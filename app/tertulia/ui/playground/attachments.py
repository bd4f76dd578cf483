"""Images for the next message: by file, by paste or by drop."""

from tertulia.browser import transfer
from tertulia.browser.dom import Event, el, fill, update
from tertulia.browser.ffi import Js
from tertulia.chats.talk import Talk
from tertulia.errors import Problem
from tertulia.i18n import t
from tertulia.session.messages import Media
from tertulia.ui import kit
from tertulia.ui.playground.transcript import picture


class Attachments:
    def __init__(self, talk: Talk, box: Js, area: Js) -> None:
        """Images may be pasted into `box`, or dropped on `area`."""
        self._talk = talk
        self._sees = False
        self._drawn: tuple[Media, ...] = ()
        self._picker = el("input", type="file", accept="image/*", multiple=True, hidden=True)
        update(self._picker, on_change=self._picked)
        self._button = kit.icon_button(t("playground.attach"), self._pick, "image", disabled=True)
        self.controls: list[Js] = [self._button, self._picker]
        self.root: Js = el("div.attachments")
        update(box, on_paste=self._pasted)
        update(area, on_dragover=self._dragged, on_drop=self._dropped)

    def enable(self, sees: bool) -> None:
        self._sees = sees
        reason = t("playground.attach") if sees else t("playground.cannot_see")
        update(self._button, disabled=not sees, title=reason)

    def draw(self) -> None:
        if self._drawn is not self._talk.chat.images:
            self._drawn = self._talk.chat.images
            remove = t("playground.remove_image")
            items = (
                el("span", picture(image), kit.icon_button(remove, self._remove, "x"), data_key=at)
                for at, image in enumerate(self._drawn)
            )
            fill(self.root, items)

    def _pick(self, _event: Event) -> None:
        self._picker.click()

    def _picked(self, event: Event) -> object:
        return self._add(transfer.take_files(event.target))

    def _pasted(self, event: Event) -> object:
        data = event.native.clipboardData
        # Text copied from an office program comes with a picture of itself.
        return None if data.getData("text/plain") else self._take(event, data)

    def _dragged(self, event: Event) -> None:
        if event.native.dataTransfer.types.includes("Files"):
            event.native.preventDefault()

    def _dropped(self, event: Event) -> object:
        return self._take(event, event.native.dataTransfer)

    def _take(self, event: Event, data: Js) -> object:
        if not (files := list(data.files)):
            return None
        event.native.preventDefault()
        return self._add(files)

    async def _add(self, files: list[Js]) -> None:
        from tertulia.browser.images import read_image

        if not self._sees:
            raise Problem("playground.cannot_see")
        self._talk.check_room_for(len(files))
        for file in files:
            image = await read_image(file)
            self._talk.write(images=(*self._talk.chat.images, image))

    def _remove(self, event: Event) -> None:
        images = list(self._talk.chat.images)
        del images[int(event.key)]
        self._talk.write(images=tuple(images))
        self._button.focus()
