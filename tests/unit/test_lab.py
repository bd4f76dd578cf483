"""The lab's readers, checks, runs, exports and report."""

import asyncio
import csv
import io
import json
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scripted import scripted_engine
from tertulia.chats.setup import Setup
from tertulia.errors import Problem
from tertulia.lab import exports, inputs, report, speed
from tertulia.lab.checks import Checks
from tertulia.lab.compare import Column, Comparison
from tertulia.lab.inputs import Case
from tertulia.models.catalog import NATIVE_LANGUAGES
from tertulia.models.device import Device
from tertulia.models.store import Space

CASES = [Case("2+2, please", "4"), Case('Grüß "dich"', "Hallo")]
CLEAN = 'input,expected\n"2+2, please",4\n"Grüß ""dich""",Hallo\n'
quick = settings(derandomize=True, max_examples=150, deadline=None)


def cases(name, data):
    table = inputs.read(name, data if isinstance(data, bytes) else data.encode())
    return table.cases(table.input_column, table.expected_column)


def matcher(pattern):
    return re.compile(pattern.source, re.I if "i" in pattern.flags else 0).search


def compare(engines, asked, setup=None, **checks):
    async def open_engine(model_id):
        if isinstance(engines[model_id], Exception):
            raise engines[model_id]
        return engines[model_id]

    setup, columns = setup or Setup(), [Column(name, name) for name in engines]
    return Comparison(setup, asked, Checks(setup, matcher, **checks), columns), open_engine


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.csv", CLEAN),
        ("a.csv", "\ufeff" + CLEAN.replace("\n", "\r\n")),
        ("a.csv", f"```csv\n{CLEAN}```"),
        ("a.csv", "Exported on Monday, 4 May\n\n" + CLEAN + ",\n"),
        ("a.csv", 'sep=;\nNr; Expected ;Prompt\n1;4;2+2, please\n2;Hallo;Grüß "dich"'),
        ("a.tsv", 'input\texpected\t\r2+2, please\t4\t\rGrüß "dich"\tHallo\t'),
        (
            "a.jsonl",
            '{"input":"2+2, please","expected":4}\n\n'
            + json.dumps({"expected": "Hallo", "input": CASES[1].text}),
        ),
        ("a.json", json.dumps([{"text": c.text, "answer": c.expected} for c in CASES], indent=1)),
    ],
)
def test_files_as_people_save_them_give_the_same_inputs(name, data):
    assert cases(name, data) == CASES


@pytest.mark.parametrize(
    ("name", "data", "texts"),
    [
        ("a.csv", "input\nHello, world\nOne; two", ["Hello, world", "One; two"]),
        ("a.csv", "No header here\nHello, world\nBye", ["No header here", "Hello, world", "Bye"]),
        (
            "a.csv",
            "mail,kind\nWhere is it?,question\nThank you,praise",
            ["Where is it?", "Thank you"],
        ),
        ("a.jsonl", '"one\u2028line"\n"two"', ["one\u2028line", "two"]),
        ("a.txt", ' "a", b \n\nc', ['"a", b', "c"]),
    ],
)
def test_no_input_is_cut_or_taken_for_a_header(name, data, texts):
    assert [case.text for case in cases(name, data)] == texts


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("a.csv", "input,expected\nok,1\n2+2, please,4", "Line 3 has 3 cells"),
        ("a.csv", 'input\nok\n"never closed\nmore', "line 3"),
        ("a.csv", CLEAN.encode("cp1252"), "UTF-8"),
        ("a.csv", CLEAN.encode("utf-16"), "UTF-8"),
        ("a.csv", b"PK\x03\x04", "spreadsheet"),
        ("a.csv", "input\n", "no inputs"),
        ("a.txt", "x\n" * 10_001, "limit is 10,000"),
        ("a.jsonl", '"a"\n{"input": }', "line 2"),
        ("a.jsonl", '"a"\n7', "Entry 2"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_is_refused_with_its_cause(name, data, said):
    with pytest.raises(Problem) as refusal:
        cases(name, data)
    assert said in str(refusal.value)


@quick
@given(
    st.lists(st.text('ab,;"\t\n é', min_size=1).map(lambda s: f"x{s}x"), min_size=1),
    st.sampled_from(",;\t"),
)
def test_what_a_spreadsheet_writes_reads_back(texts, separator):
    out = io.StringIO()
    csv.writer(out, delimiter=separator).writerows([("id", "input"), *enumerate(texts)])
    assert [case.text for case in cases("a.csv", out.getvalue())] == texts


@quick
@given(st.sampled_from(["a.csv", "a.jsonl"]), st.lists(st.sampled_from([*'a,;"\n{}[]:1', "input"])))
def test_any_file_is_read_or_refused(name, pieces):
    try:
        assert all(case.text for case in cases(name, "".join(pieces)))
    except Problem as problem:
        assert str(problem)


def test_the_examples_in_the_docs_are_read():
    page = (Path(__file__).parents[2] / "docs/lab.md").read_text("utf-8")
    blocks = re.findall(r"```(csv|jsonl)\n(.*?)```", page, re.DOTALL)
    read = [[case.expected for case in cases(f"a.{kind}", text)] for kind, text in blocks]
    assert read == [["4", "Paris"]] * 2


def test_every_given_check_must_hold():
    setup = Setup(constraint='{"type": "object", "required": ["city"]}')
    checks = Checks(setup, matcher, contains="ＰＡＲＩＳ", matches="/CITY/i")
    assert checks.faults(Case("", "city"), '{"city": "Paris"}') == ()
    keys = [fault.key for fault in checks.faults(Case("", "Rome"), "{}")]
    assert keys == ["lab.lacks", "lab.lacks", "lab.no_match", "constraints.violation"]
    assert not Checks(Setup(constraint="/a/"), matcher).apply_to(Case("x"))
    for mistyped in ("{", "/a/", '{"type": "text"}'):
        with pytest.raises(Problem):
            Checks(Setup(), matcher, schema=mistyped)


def test_models_take_turns_and_a_failure_costs_only_its_own_place():
    good = scripted_engine([" 4", " Tschüss"])
    engines = {
        "good": good,
        "missing": Problem("store.gone"),
        "shaky": scripted_engine([Problem("store.blocked"), " Hallo"]),
    }
    comparison, open_engine = compare(engines, CASES, Setup("Be brief.", prefix="A:"))
    asyncio.run(comparison.run(open_engine))
    assert [(c.passed, c.checked) for c in comparison.columns] == [(1, 2), (0, 0), (1, 2)]
    assert (comparison.done, comparison.total) == (4, 6)
    second = good.model.runtime.prompts[1]
    assert "Be brief." in second and "2+2" not in second
    data = json.loads(exports.as_json(comparison))
    assert [row["reply"] for row in data["results"]] == ["A: 4", "", "A: Tschüss", "A: Hallo"]
    assert data["models"][1]["error"] and data["results"][1]["error"]


def test_a_stopped_run_keeps_its_results_and_goes_on():
    async def scenario():
        comparison, open_engine = compare({"a": scripted_engine()}, [Case("x")] * 3)
        run = asyncio.create_task(comparison.run(open_engine))
        comparison.advanced.connect(lambda _: run.cancel())
        await asyncio.wait([run])
        stopped_at = comparison.done
        await comparison.run(open_engine)
        return stopped_at, [outcome.passed for outcome in comparison.columns[0].outcomes]

    assert asyncio.run(scenario()) == (1, [None] * 3)


def test_no_csv_cell_is_a_formula():
    texts = ["=1+1", " @SUM(A1)", "-2", "+cmd", "\t=1", 'plain, "text"\n=1']
    comparison, open_engine = compare({"=m": scripted_engine(texts)}, [Case(t, t) for t in texts])
    asyncio.run(comparison.run(open_engine))
    rows = list(csv.DictReader(io.StringIO(exports.as_csv(comparison).removeprefix("\ufeff"))))
    assert [row["input"] for row in rows] == [*(f"'{text}" for text in texts[:-1]), texts[-1]]
    assert not [cell for row in rows for cell in row.values() if re.match(r"\s*[=+@-]", cell)]
    assert [row["input"] for row in json.loads(exports.as_json(comparison))["results"]] == texts


def test_the_speed_test_reports_every_measure_from_prompts_that_no_cache_holds():
    engine, found = scripted_engine(lambda _: "word " * 100), {}

    async def load():
        return engine

    for _ in range(2):
        asyncio.run(speed.measure(load, found.__setitem__))
    assert set(found) == set(speed.MEASURES) and all(value > 0 for value in found.values())
    assert len({prompt[:24] for prompt in engine.model.runtime.prompts}) >= 5


def test_the_report_fails_only_what_is_wrong_and_says_how_to_fix_it():
    native = report.Native(
        dict.fromkeys(NATIVE_LANGUAGES, "available"),
        dict.fromkeys(report.INPUT_TYPES, "available"),
        frozenset(report.MEMBERS + report.CONTEXT_MEMBERS),
        9216,
    )
    device = Device(8, 8, False, True, "ready", "Some GPU", f16=True)
    good = report.Facts("Browser", "1.0", True, native, device, Space(True, True), 5e10)

    def fixes(**changes):
        sections = report.judge(replace(good, **changes))
        return [line.fix.key[8:] for _, lines in sections for line in lines if line.fix]

    assert fixes() == []
    assert fixes(native=None, secure=False, free=1e6) == ["secure", "api", "free"]
    assert fixes(device=Device(8, None, False, False, "none")) == ["no_gpu", "f16", "threads"]
    partly = {"text": "available", "image": "downloadable", "audio": "unavailable"}
    old = replace(native, inputs=partly, members=frozenset(report.MEMBERS))
    assert fixes(native=old, echo=True) == ["echo", "downloadable", "input", "members"]
    assert "- ✅ Context window: `9,216 tokens`" in report.markdown(report.judge(good))
