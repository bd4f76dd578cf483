"""What the sidebar's buttons do to one conversation, or to all. File formats load on first use."""

import time

from tertulia.browser import ffi, transfer
from tertulia.browser.dom import Event, el
from tertulia.chats.archive import Summary
from tertulia.errors import Problem
from tertulia.i18n import t
from tertulia.ui import kit
from tertulia.ui.app import App
from tertulia.ui.saving import Saving, kind_of
from tertulia.ui.sidebar.rows import name_of

_TITLE_LENGTH = 200


class Actions:
    def __init__(self, app: App, saving: Saving) -> None:
        self._app = app
        self._saving = saving
        self._archive = saving.archive

    async def rename(self, summary: Summary) -> None:
        box = el("input", value=summary.name, maxlength=_TITLE_LENGTH, on_focus=_select_all)
        buttons = [("save", t("store.save"), "primary"), ("", t("shell.cancel"), "")]
        if await kit.dialog(t("store.rename"), kit.field(t("store.title"), box), buttons=buttons):
            title, desk = box.value.strip(), self._saving.desks.get(summary.kind)
            if desk and desk.stage.current.id == summary.id:
                desk.stage.current.update(title=title)
            await self._archive.rename(summary.id, title)

    async def delete(self, summary: Summary) -> None:
        desk = self._saving.desks.get(summary.kind)
        showing = desk if desk and desk.stage.current.id == summary.id else None
        deletion = await self._archive.delete(summary.id)
        if showing:
            showing.stage.new()

        async def undo() -> None:
            await self._archive.undo(deletion)
            if showing:
                await showing.open(summary.id)

        self._app.toast(t("store.deleted", name=name_of(summary)[:40]), undo)
        await self._archive.flush()  # there may be room now for what did not fit

    async def export(self, summary: Summary, extension: str) -> None:
        from tertulia.chats import backup, transcript

        record, name = (await self._archive.open(summary.id)).snapshot(), name_of(summary)
        if extension == "md":
            text, mime = kind_of(record.kind).markdown(record, name), "text/markdown"
        else:
            text, mime = backup.write([record]), "application/json"
        transfer.save(transcript.file_name(name, extension), text, mime)

    async def back_up(self, _event: Event) -> None:
        from tertulia.chats import backup

        records, unread = await self._archive.records()
        text = backup.write(records, self._app.preferences)
        transfer.save(f"tertulia-backup-{time.strftime('%Y-%m-%d')}.json", text, "application/json")
        self._app.toast(t("store.backed_up", count=len(records)))
        if unread:
            self._app.alert(t("store.left_out", count=unread))

    async def import_files(self, event: Event) -> None:
        from tertulia.chats import backup

        files = []
        self._app.clear_alert()
        for file in transfer.take_files(event.target):
            try:
                backup.require_size(file.size)
                files.append(backup.read(await ffi.read(file)))
                for record in files[-1].records:
                    kind_of(record.kind).restore(record)
            except Problem as problem:
                raise Problem("store.not_imported", name=file.name, why=problem.label) from problem
        records = [record for file in files for record in file.records]
        added = await self._archive.add(records)
        for file in files:
            backup.merge_settings(self._app.preferences, file.settings)
        self._app.toast(t("store.imported", count=len(added)) if added else t("store.nothing_new"))
        if len(records) == 1:
            await self._saving.show(records[0].kind, records[0].id)

    async def erase(self, _event: Event) -> None:
        if await kit.confirm(t("store.erase_title"), t("store.erase_text"), t("store.erase")):
            await self._saving.erase()


def _select_all(event: Event) -> None:
    event.target.select()
