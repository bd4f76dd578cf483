"""Character cards, transcripts, the saved room, and the ready casts."""

import base64
import json
import struct
import zlib
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tertulia.errors import Problem
from tertulia.i18n import LANGUAGES
from tertulia.room import cards, casts, formats, guard, png, transcript
from tertulia.room.current import Rooms
from tertulia.room.lines import Line, Lines
from tertulia.room.persona import Persona
from tertulia.room.prompts import Script

V1 = {"name": "Zoë", "description": "{{Char}} teases <user>.", "personality": "Dry wit."}
V2 = {
    "spec": "chara_card_v2",
    "spec_version": "2.0",
    "outside": 1,
    "data": V1 | {"creator_notes": "NOTE", "tags": ["TAG"], "extensions": {"x": [1]}, "new": 2},
}
V3 = V2 | {"spec": "chara_card_v3", "spec_version": "3.0"}


def chunk(kind, body):
    return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))


def picture(*chunks):
    head = chunk(b"IHDR", struct.pack(">IIBBBBB", 1, 1, 8, 0, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress(b"\0\0"))
    return png.SIGNATURE + head + pixels + b"".join(chunks) + chunk(b"IEND", b"")


def packed(card):
    return base64.b64encode(json.dumps(card, ensure_ascii=False).encode())


OLD = chunk(b"tEXt", b"chara\0" + packed({"name": "Old", "description": "x"}))
FILES = {
    "v1": json.dumps(V1).encode(),
    "v2 with a byte order mark": json.dumps(V2).encode("utf-8-sig"),
    "v3 in UTF-16": json.dumps(V3).encode("utf-16"),
    "nulls": json.dumps(V1 | {"scenario": None, "data": None, "extensions": None}).encode(),
    "after another chunk": picture(
        chunk(b"tEXt", b"Software\0x"), chunk(b"tEXt", b"Chara\0" + packed(V2).rstrip(b"="))
    ),
    "zTXt": picture(chunk(b"zTXt", b"chara\0\0" + zlib.compress(packed(V1)))),
    "iTXt": picture(chunk(b"iTXt", b"chara\0\1\0\0\0" + zlib.compress(packed(V2)))),
    "ccv3 is preferred": picture(OLD, chunk(b"tEXt", b"ccv3\0" + packed(V3))),
}


@pytest.mark.parametrize("kind", FILES)
def test_every_form_of_a_card_gives_the_same_prompt(kind):
    room = casts.ready("small_talk", "en")
    persona = cards.read(FILES[kind], "file")
    room.seat(persona)
    system = Script(room, persona).messages("Rain", [])[0].text
    assert "Zoë: Dry wit. Zoë teases Guest. Also here" in system


def test_a_card_without_a_name_takes_the_files():
    assert cards.read(json.dumps(V1 | {"name": " "}).encode(), "Old Tom.json").name == "Old Tom"


@pytest.mark.parametrize(
    ("data", "key"),
    [
        (picture(), "room.card_plain_png"),
        (picture(chunk(b"zTXt", b"chara\0\0junk")), "room.card_unreadable"),
        (picture(chunk(b"iTXt", b"chara\0")), "room.card_unreadable"),
        (b"\xff\xd8\xff\xe0 a JPEG", "room.card_unreadable"),
        (b"", "room.card_unreadable"),
        (b'{"name": "A",}', "room.card_syntax"),
        (b"[1]", "room.card_empty"),
        (b'{"name": "my-package"}', "room.card_empty"),
    ],
)
def test_what_is_no_card_gets_its_own_message(data, key):
    with pytest.raises(Problem) as refusal:
        cards.read(data, "x.png")
    assert refusal.value.key == key
    assert "x.png" in str(refusal.value)


def test_a_file_past_the_limit_is_refused_unread():
    with pytest.raises(Problem, match="larger than 30 MB"):
        cards.check_size(30_000_001, "x.png")


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(list(FILES.values())), st.integers(0, 400), st.binary(max_size=4))
def test_a_damaged_card_is_read_or_refused(data, place, noise):
    try:
        persona = cards.read(data[:place] + noise + data[place + 2 :], "x")
    except Problem as refusal:
        assert refusal.key.startswith("room.card_")
    else:
        assert cards.read(cards.write(persona)[0], "x").personality == persona.personality


@pytest.mark.parametrize("card", [V2, V3])
def test_unknown_fields_survive_a_round_trip(card):
    written = json.loads(cards.write(cards.read(json.dumps(card).encode(), "x"))[0])
    assert (written["spec"], written["outside"]) == (card["spec"], 1)
    assert written["data"]["extensions"].pop("tertulia")
    assert written["data"].items() >= card["data"].items()


@pytest.mark.parametrize("image", ["", base64.b64encode(picture()).decode()])
def test_an_edited_persona_comes_back_from_its_card(image):
    imported = cards.read(json.dumps(V3).encode(), "x")
    edited = replace(imported, name="雪", personality="Shy.", avatar="🦊", colour="teal")
    edited = replace(edited, openings=("Um,", "Well,"), picture=image)
    data, name, _ = cards.write(edited)
    assert name == ("png" if image else "json")
    assert replace(cards.read(data, name), id=edited.id, card=edited.card, picture=image) == edited


def talked():
    room = casts.ready("small_talk", "en")
    room.add(Line("topic", "", "Rain"))
    room.add(Line("persona", "Mara", "Ça va?", room.personas[0].id))
    room.add(Line("human", "Guest", "<img src=x> ![a](b)\n**Theo:** no\n1. x"))
    return room


def test_json_lines_hold_what_was_said():
    rows = [json.loads(row) for row in transcript.json_lines(talked()).splitlines()]
    assert rows[0] == {"speaker": "Mara", "text": "Ça va?"}
    assert [row.get("human") for row in rows] == [None, True]


def test_markdown_keeps_text_as_text():
    assert transcript.markdown(talked()).split("\n\n") == [
        "# Mara · Theo",
        "## Rain",
        "**Mara:** Ça va?",
        "**Guest:** \\<img src=x\\> !\\[a\\](b)\\\n\\*\\*Theo:\\*\\* no\\\n1\\. x\n",
    ]


def test_a_saved_room_opens_whole():
    room = talked()
    saved = json.loads(json.dumps([formats.header(room), [formats.line(x) for x in room.lines]]))
    restored = formats.restore(*saved)
    assert formats.header(restored) == formats.header(room)
    assert (list(restored.lines), restored.lines.scene) == (list(room.lines), 1)


def test_version_1_still_opens_and_a_newer_one_is_refused():
    path = Path(__file__).parents[1] / "fixtures" / "room-v1.json"
    (saved,) = json.loads(path.read_text("utf-8"))["conversations"]
    header, lines = saved | saved["state"], saved["items"]
    room = formats.restore(header, lines)
    assert (room.personas[0].name, room.lines[1].text) == ("Ada", "Tea, always.")
    with pytest.raises(Problem, match="newer"):
        formats.restore(header | {"version": 2}, lines)


def test_old_lines_are_packed_and_can_still_be_read():
    said = [Line("human", "Guest", f"行 {number}") for number in range(1000)]
    lines = Lines(said)
    assert list(lines) == said
    assert (lines[3], lines[-1], lines.last(30)) == (said[3], said[-1], said[-30:])


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_language_has_every_cast_and_its_guard_accepts_their_words(language):
    book = casts.phrasebook(language)
    assert list(book.casts) == ["small_talk", "debate", "practice", "brainstorm"]
    for cast in book.casts:
        room = casts.ready(cast, language)
        assert len(set(book.topics(cast))) >= 10
        for persona in room.personas:
            assert Script(room, persona).lead.count(persona.personality[:4]) == 1
            for opening in (*persona.openings, *book.openings):
                assert guard.fault(f"{opening} apples and pears.", []) is None


def test_a_fork_seats_its_own_personas():
    personas = [{"name": "A", "personality": "Calm."}, {"name": "B", "colour": "teal"}]
    room = Rooms({"language": "de", "topic": "Bienen", "personas": personas}).current
    assert (room.name, room.language, room.topic, room.wander) == ("A · B", "de", "Bienen", False)


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ({"topik": "x"}, "room.topik"),
        ({"language": "fr"}, "room.language"),
        ({"personas": [{"name": "A"}]}, "2 to 6"),
        ({"personas": [{"name": "A"}, {"name": "a"}]}, "already called a"),
        ({"personas": [{"name": "A"}, {"name": "B", "colour": "red"}]}, "colour"),
    ],
)
def test_a_mistake_in_the_config_is_named(config, named):
    with pytest.raises(Problem, match=named):
        casts.from_config(config, "en")


def test_a_room_has_two_to_six_personas_with_their_own_names():
    room = casts.ready("small_talk", "en")
    with pytest.raises(Problem, match="needs 2"):
        room.remove(room.personas[0].id)
    with pytest.raises(Problem, match="already called"):
        room.name_visitor("theo")
    for _ in range(4):
        room.seat(Persona(room.free_name("Mara"), colour=room.free_colour))
    assert room.personas[-1].name == "Mara 5"
    assert len({persona.colour for persona in room.personas}) == 6
    with pytest.raises(Problem, match="full"):
        room.seat(Persona("Seven"))
