"""Regular expressions, checked against Node's."""

import json
import subprocess
from random import Random

import pytest

import grammars
from tertulia.session.constraints import compile_constraint, parse
from tertulia.session.errors import NotSupportedError
from tertulia.session.options import Pattern

ATOMS = r"""a b K é ß 😀 1 - \n \. . \d \w \s \W \D [ab] [^a] [a-c1] [\w-] [^\W1] [é-ü] [] [^]
    \x41 \u00e9 \ud83d\ude00 \cJ \/ [\b] [😀a]""".split()  # noqa: SIM905
ASSERTIONS = ["^", "$", r"\b", r"\B", "(?!a)", "(?<=a)", "(?<!1)"]
COUNTS = ["", "", "", "*", "+", "?", "{2}", "{1,3}", "{2,}", "*?"]
WHOLE_MATCHES = """
const cases = JSON.parse(require("fs").readFileSync(0));
console.log(JSON.stringify(cases.map(([source, flags, texts]) => {
  const whole = new RegExp(`(?:${source})(?![^])`, flags + "y");
  return texts.map((text) => ((whole.lastIndex = 0), whole.test(text)));
})));
"""


def expression(random, depth=0):
    def item():
        roll = random.random()
        if roll < 0.15:
            return random.choice(ASSERTIONS)
        if roll < 0.22 and not depth:
            return f"(?{random.choice('=!')}{expression(random, 2)})"
        if roll < 0.4 and depth < 2:
            opening = random.choice(["(", "(?:"])
            return f"{opening}{expression(random, depth + 1)}){random.choice(COUNTS)}"
        return random.choice(ATOMS) + random.choice(COUNTS)

    ways = range(random.choice([1, 1, 2]))
    return "|".join("".join(item() for _ in range(random.randint(1, 3))) for _ in ways)


def test_generated_patterns_agree_with_javascript():
    random, cases, verdicts = Random(7), [], []
    while len(cases) < 300:
        source, flags = expression(random), "".join(f for f in "imsu" if random.random() < 0.3)
        try:
            compiled = compile_constraint(Pattern(source, flags))
        except NotSupportedError as refusal:
            assert refusal.key in ("constraints.impossible", "constraints.too_complex"), source
            continue
        written = [grammars.reply(compiled, random) for _ in range(3)]
        assert all(map(compiled.matches, written)), source
        others = [
            "".join(random.choices("abAk1é😀\n -", k=random.randint(0, 4))) for _ in range(20)
        ]
        texts = [text for text in written + others if len(text) < 16]  # JavaScript backtracks
        cases.append((source, flags, texts))
        verdicts.append([compiled.matches(text) for text in texts])
    node = subprocess.run(
        ["node", "-e", WHOLE_MATCHES],
        input=json.dumps(cases),
        text=True,
        capture_output=True,
        check=True,
    )
    for case, ours, theirs in zip(cases, verdicts, json.loads(node.stdout), strict=True):
        assert ours == theirs, case


@pytest.mark.parametrize(
    ("typed", "good", "bad"),
    [
        (r"/^\p{Lu}\p{L}+$/u", "Élan日本", "élan"),
        (r"/a{,2}]}/", "a{,2}]}", "aa"),
        (r"/(?<year>\d{4})\u{1F600}/u", "2031😀", "2031"),
        (r"/^(?=.*\d)(?!.*--).{4,8}$/", "a-b-1", "a--1"),
        (r"/.{2}/", "😀", "😀😀"),
        (r"/.{1,3000}/s", "x\n" * 1500, ""),
    ],
)
def test_features(typed, good, bad):
    compiled = compile_constraint(parse(typed))
    assert compiled.matches(good)
    assert not compiled.matches(bad)


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        (r"/(a)\1/", r"backreference “\1”"),
        ("/(?<=ab)c/", "lookbehind"),
        ("/((?=ab).)+/", "lookahead"),
        (r"/\p{Script=Han}/u", "Script=Han"),
        ("/[a--b]/v", "“v”"),
        ("/(a/", "malformed"),
        ("/a**/", "character 3"),
        ("/[z-a]/", "malformed"),
        ("/a^b/", "No reply"),
        pytest.param("/" + "a?" * 3000 + "/", "too complex", id="huge states"),
        ("/[ab]*a[ab]{30}/", "too complex"),
        ("/" + "(" * 500 + ")" * 500 + "/", "nested"),
    ],
)
def test_what_cannot_be_enforced_is_refused_by_name(typed, words):
    with pytest.raises(NotSupportedError) as refusal:
        compile_constraint(parse(typed))
    assert words in str(refusal.value)
