"""How a chat is saved. A temporary chat tells its keeper nothing, so it is never stored."""

from tertulia.chats import formats
from tertulia.chats.chat import Chat, Entry
from tertulia.chats.keeper import Keeper
from tertulia.chats.record import Record


class ChatKind:
    name = "chat"

    def blank(self, live: Chat) -> Record:
        return formats.chat_to_record(Chat(live.id, created=live.created))

    def restore(self, record: Record) -> Chat:
        return formats.chat_from_record(record)

    def watch(self, live: Chat, keeper: Keeper) -> None:
        def changed() -> None:
            keeper.rename(live.title)
            keeper.update(formats.chat_state(live))

        def entry_changed(entry: Entry) -> None:
            if entry.id in live.entries:
                growing = entry.state == "writing" and bool(entry.text or entry.thought)
                keeper.put(formats.entry_to_json(entry), urgent=not growing)
            else:
                keeper.drop(entry.id)

        if not live.temporary:
            live.changed.connect(changed)
            live.entry_changed.connect(entry_changed)
            if keeper.revision is None:
                changed()  # it may have been typed in before the page was ready

    def markdown(self, record: Record, title: str) -> str:
        from tertulia.chats import transcript

        return transcript.markdown(self.restore(record), title)
