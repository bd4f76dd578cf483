"""JSON schemas, checked against the jsonschema package."""

import json
from random import Random

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

import grammars
from tertulia.errors import Problem
from tertulia.session.constraints import compile_constraint, parse, violation
from tertulia.session.errors import NotSupportedError
from tertulia.session.options import Pattern

quick = settings(
    max_examples=200, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck)
)
KEYS = st.sampled_from(["a", "b", 'q"é'])
NUMBERS = st.integers(-30, 30) | st.sampled_from([0.5, -0.25, 1e-7, 99.99, 1e15, -1e20])
COUNT = st.integers(0, 3)
VALUES = st.recursive(
    st.none() | st.booleans() | NUMBERS | st.text("ab1\n😀", max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)
BOUNDS = dict.fromkeys(("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"), NUMBERS)


def typed(names, **keywords):
    return st.fixed_dictionaries({}, optional={"type": st.sampled_from(names), **keywords})


def nested(inner):
    some = st.lists(inner, min_size=1, max_size=3)
    return st.one_of(
        typed(
            ["object"],
            properties=st.dictionaries(KEYS, inner),
            required=st.lists(KEYS, unique=True),
            additionalProperties=inner,
            propertyNames=st.sampled_from([{"maxLength": 1}, {"enum": ["a", "z"]}]),
            minProperties=st.integers(0, 1),
        ),
        typed(["array"], items=inner, prefixItems=some, minItems=COUNT, maxItems=COUNT),
        typed([["array", "null"]], items=inner, uniqueItems=st.booleans(), maxProperties=COUNT),
        st.dictionaries(st.sampled_from(["anyOf", "oneOf", "allOf"]), some, min_size=1, max_size=2),
        st.dictionaries(st.sampled_from(["not", "if", "then", "contains"]), inner, max_size=2),
    )


SCHEMAS = nested(
    st.recursive(
        st.one_of(
            typed(["integer", "number"], **BOUNDS, multipleOf=st.sampled_from([1, 3, 500])),
            typed(
                ["string"],
                minLength=COUNT,
                maxLength=COUNT,
                pattern=st.sampled_from(["^a", "b|1", '"']),
            ),
            typed(["string", "integer", "null"], enum=st.lists(VALUES, max_size=4)),
            typed(["boolean", ["string", "null"]], const=VALUES),
            st.booleans(),
        ),
        nested,
        max_leaves=4,
    )
)


def replies(schema, count=20, prefix=""):
    compiled, random = compile_constraint(schema), Random(1)
    return [grammars.reply(compiled, random, prefix) for _ in range(count)]


@quick
@given(SCHEMAS)
def test_whatever_the_grammar_allows_is_valid(schema):
    try:
        compile_constraint(schema)
    except NotSupportedError:
        return
    for text in replies(schema, 5):
        Draft202012Validator(schema).validate(json.loads(text))


@quick
@given(SCHEMAS, st.lists(VALUES, min_size=3, max_size=6))
def test_the_validator_agrees_with_jsonschema(schema, values):
    for value in values:
        valid = violation(schema, json.dumps(value, indent=1)) is None
        assert valid == Draft202012Validator(schema).is_valid(value)


@settings(quick, max_examples=60)
@given(st.integers(-1500, 1500), st.integers(0, 1500), st.sampled_from([1, 10, 100]))
def test_a_range_allows_its_own_numbers_and_no_others(low, width, scale):
    kind = "integer" if scale == 1 else "number"
    bounds = {"minimum": low / scale, "maximum": (low + width) / scale}
    compiled = compile_constraint({"type": "array", "items": {"type": kind, **bounds}})
    for at in {low - 1, low, low + 1, low + width // 2, low + width, low + width + 1, 0}:
        text = json.dumps([at if scale == 1 else at / scale])
        assert (compiled.missing(text) == 0) == (low <= at <= low + width)


@pytest.mark.parametrize(
    "bounds",
    [
        {"exclusiveMinimum": 0, "exclusiveMaximum": 1},
        {"exclusiveMinimum": 0, "maximum": 1e-14},
        {"minimum": 1e15, "exclusiveMaximum": 1e15 + 1},
        {"minimum": -1.7976931348623157e308, "maximum": 9007199254740991},
        {"minimum": 1e22},
        {"minimum": 1.25e-13, "maximum": 1.25e-13},
    ],
)
def test_bounds_hold_for_the_parsed_double(bounds):
    for text in replies({"type": "number", **bounds}):
        Draft202012Validator(bounds).validate(json.loads(text))


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date", "2024-02-29", "2100-02-29"),
        ("date-time", "2000-02-29T23:59:01.5+09:00", "2025-04-31T10:00:00Z"),
        ("time", "07:30:00Z", "24:00:00Z"),
        ("duration", "P1DT12H", "PT"),
        ("email", "a.b+c@example.org", "a..b@example.org"),
        ("hostname", "a-b.example", "-a.example"),
        ("ipv4", "192.0.2.255", "192.0.2.256"),
        ("ipv6", "2001:db8::1", "1::2::3"),
        ("uri", "https://example.org:80/a%20b?c=d#e", "example.org/a b"),
        ("uuid", "123e4567-e89b-12d3-a456-426614174000", "123e4567"),
    ],
)
def test_formats(name, good, bad):
    schema = {"type": "string", "format": name, "maxLength": 254}
    compiled = compile_constraint(schema)
    assert compiled.missing(json.dumps(good)) == 0
    assert not compiled.matches(json.dumps(bad))
    checker = Draft202012Validator.FORMAT_CHECKER
    for text in replies(schema, 3):
        assert compiled.matches(text)
        assert name == "time" or checker.conforms(json.loads(text), name)


def test_a_recursive_schema_is_closed():
    children = {"type": "array", "items": {"$ref": "#"}}
    tree = {
        "properties": {"children": children, "n": {"type": "integer"}},
        "required": ["children", "n"],
    }
    for text in replies(tree, prefix='{\n  "children": [ {"children":['):
        Draft202012Validator(tree).validate(json.loads(text))


def test_closing_is_short_but_leaves_an_enum_to_the_model():
    schema = {
        "properties": {
            "tags": {"items": {"type": "string"}},
            "mood": {"enum": ["no", "certainly"]},
        },
        "required": ["mood"],
    }
    grammar, random = compile_constraint(schema).grammar('{"tags": ["a', closing=True), Random(1)
    endings = {grammars.write(grammar, random, None)[0] for _ in range(20)}
    assert endings == {'"],"mood":"no"}', '"],"mood":"certainly"}'}


def test_tagged_one_of_and_unique_choices():
    kinds = [{"properties": {"kind": {"const": k}}, "required": ["kind"]} for k in "ab"]
    assert {json.loads(text)["kind"] for text in replies({"oneOf": kinds})} == {"a", "b"}
    with pytest.raises(NotSupportedError, match="oneOf"):
        compile_constraint({"oneOf": [{}, {"const": None}]})
    tags = {"items": {"enum": ["x", "y"]}, "uniqueItems": True, "minItems": 2}
    assert {tuple(json.loads(text)) for text in replies(tags)} == {("x", "y"), ("y", "x")}


def test_large_counts_and_wide_schemas():
    (text,) = replies({"type": "string", "minLength": 2500, "maxLength": 10**9}, 1)
    assert len(json.loads(text)) >= 2500
    wide = {"properties": {f"p{n}": {"type": "boolean"} for n in range(1500)}}
    assert len(compile_constraint(wide).grammar()) < 300 * 1500


def circular():
    schema = {}
    schema["self"] = schema
    return schema


@pytest.mark.parametrize(
    ("schema", "words"),
    [
        ({"type": "soup"}, "#/type"),
        ({"properties": {"a": {"minLength": -1}}}, "#/properties/a/minLength"),
        ({"not": {"type": "string"}}, "“not”"),
        ({"type": "array", "contains": {}}, "“contains”"),
        ({"patternProperties": {"a": {}}}, "“patternProperties”"),
        ({"unevaluatedProperties": False}, "“unevaluatedProperties”"),
        ({"type": "number", "multipleOf": 0.3}, "multipleOf: 0.3"),
        ({"items": {"type": "string"}, "uniqueItems": True}, "“uniqueItems”"),
        ({"oneOf": [{"type": "integer"}, {"type": "number"}]}, "“oneOf”"),
        ({"format": "colour"}, "“colour”"),
        ({"pattern": r"(a)\1"}, "backreference"),
        ({"$ref": "https://example.org/schema"}, "leads nowhere"),
        ({"anyOf": [{"$ref": "#"}]}, "circular"),
        ({"properties": {"a": {"$ref": "#"}}, "required": ["a"]}, "No reply"),
        ({"type": "integer", "minimum": 0.2, "maximum": 0.8}, "No reply"),
        (circular(), "contain itself"),
        (json.loads('{"items":' * 100 + "{}" + "}" * 100), "nested"),
        ({"description": "x" * 300_000}, "longer than"),
        (
            {"allOf": [{"anyOf": [{"minimum": n}, {"maximum": n}]} for n in range(40)]},
            "too complex",
        ),
    ],
)
def test_what_cannot_be_enforced_is_refused_by_name(schema, words):
    with pytest.raises(NotSupportedError) as refusal:
        compile_constraint(schema)
    assert words in str(refusal.value)


def test_a_prefix_that_breaks_the_schema_is_refused():
    with pytest.raises(NotSupportedError, match="prefix"):
        compile_constraint({"properties": {"n": {"maximum": 5}}}).grammar('{"n": 7')


def test_a_violation_names_its_place():
    schema = {"properties": {"list": {"items": {"required": ["id"]}}}}
    assert violation(schema, '{"list": [{"id": 1}, {}]}') == "$.list[1] breaks “required: id”."
    assert violation({}, "NaN") == violation({}, "[" * 10**5) == "The text is not valid JSON."


def test_typed_constraints():
    assert parse('\ufeff {\r\n"type": "null"}\r\n') == {"type": "null"}
    assert parse(" /a/b/iu\n") == Pattern("a/b", "iu")
    for text, words in [("yes|no", "slashes"), ("{\n“type”: 1}", "line 2"), ("/a/x", "“x”")]:
        with pytest.raises(Problem, match=words):
            parse(text)
