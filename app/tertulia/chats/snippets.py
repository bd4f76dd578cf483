"""A set-up as code to paste into another page: the body of a module, or of a PyScript script.

What a person typed goes in only as a literal, and can end neither it nor the script element.
"""

import json
import re

from tertulia.chats.setup import Setup
from tertulia.models.catalog import NATIVE
from tertulia.release import WHEEL
from tertulia.session.messages import Messages, assistant, user
from tertulia.session.options import Pattern

_UNSAFE = re.compile("<(?=[/!])|[\u2028\u2029\ud800-\udfff]")
_WIDTH = 88
_WORDS = {True: "True", False: "False", None: "None"}


def _literal(value: object, indent: str = "", *, python: bool = False) -> str:
    def inner(item: object) -> str:
        return _literal(item, indent + step, python=python)

    step = "    " if python else "  "
    if isinstance(value, dict):
        brackets, items = "{}", [f"{inner(key)}: {inner(item)}" for key, item in value.items()]
    elif isinstance(value, list):
        brackets, items = "[]", [inner(item) for item in value]
    elif python and (value is None or isinstance(value, bool)):
        return _WORDS[value]
    else:
        text = json.dumps(value, ensure_ascii=False)
        return _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
    line = ", ".join(items)
    if "\n" in line or len(indent + line) > _WIDTH:
        line = "".join(f"\n{indent}{step}{item}," for item in items) + f"\n{indent}"
    return brackets[0] + line + brackets[1]


def _plain(messages: Messages) -> list[dict[str, object]]:
    return [
        {"role": each.role, "content": each.text} | ({"prefix": True} if each.prefix else {})
        for each in messages
    ]


def _numbers(setup: Setup) -> dict[str, float]:
    sampling = setup.sampling
    values = {"temperature": sampling.temperature, "top_k": sampling.top_k, "seed": sampling.seed}
    return {name: value for name, value in values.items() if value is not None}


def javascript(setup: Setup, message: str, model_id: str, site_root: str) -> str:
    lines = [f"import {{ install }} from {_literal(site_root + 'language-model.js')};", ""]
    if model_id in ("", NATIVE):
        lines.append("await install(); // keeps the browser's own model where there is one")
    else:
        lines.append(f"await install({{ force: true, model: {_literal(model_id)} }});")
    lines += [
        'const ready = (await LanguageModel.availability()) === "available";',
        "if (!ready && !navigator.userActivation.hasBeenActive) {",
        '  document.body.append("Click to download the model. ");',
        '  await new Promise((resolve) => addEventListener("click", resolve, { once: true }));',
        "}",
        "",
    ]
    if absent := [*_numbers(setup), *["tools"] * bool(setup.tools), *["think"] * setup.think]:
        lines.append(f"// Not in the Prompt API, so only in the Python code: {', '.join(absent)}.")
    options = []
    if setup.initial:
        options.append(f"  initialPrompts: {_literal(_plain(setup.initial), '  ')},")
    if setup.sampling.mode != "balanced":
        options.append(f"  samplingMode: {_literal(setup.sampling.mode)},")
    created = "\n".join(["{", *options, "}"]) if options else ""
    lines.append(f"const session = await LanguageModel.create({created});")

    prefixed = [user(message), assistant(setup.prefix, prefix=True)]
    asked = _literal(_plain(prefixed) if setup.prefix else message)
    constraint = setup.prompt_options().constraint
    if isinstance(constraint, Pattern):
        made = f"new RegExp({_literal(constraint.source)}, {_literal(constraint.flags)})"
    else:
        made = _literal(constraint)
    if constraint is not None:
        lines.append(f"const responseConstraint = {made};")
        asked += ", { responseConstraint }"
    lines += [
        f"const reply = session.promptStreaming({asked});",
        "for await (const text of reply) document.body.append(text);",
        "session.destroy();",
    ]
    return "\n".join(lines) + "\n"


def python(setup: Setup, message: str, model_id: str, site_root: str) -> str:
    def literal(value: object, indent: str = "    ") -> str:
        return _literal(value, indent, python=True)

    options: dict[str, object] = {"model": model_id} if model_id not in ("", NATIVE) else {}
    if setup.initial:
        options["initial_prompts"] = _plain(setup.initial)
    if setup.sampling.mode != "balanced":
        options["sampling_mode"] = setup.sampling.mode
    options |= _numbers(setup) | ({"think": True} if setup.think else {})
    arguments = [f"    {name}={literal(value)}," for name, value in options.items()]
    if setup.tools:
        from tertulia.session.builtin_tools import BUILT_IN

        names = (f"tertulia.{name}" for name in setup.tools if name in BUILT_IN)
        arguments.append(f"    tools=[{', '.join(names)}],")

    config = {"packages": [site_root + WHEEL], "interpreter": f"{site_root}pyodide/pyodide.mjs"}
    lines = [
        f"# PyScript config: {json.dumps(config)}",
        "import tertulia",
        "from pyscript import document",
        "",
    ]
    asked, constraint = [literal(message)], setup.prompt_options().constraint
    if isinstance(constraint, Pattern):
        made = f"tertulia.Pattern({literal(constraint.source)}, {literal(constraint.flags)})"
    else:
        made = literal(constraint, "")
    if constraint is not None:
        lines += [f"schema = {made}", ""]
        asked.append("schema=schema")
    if setup.prefix:
        asked.append(f"prefix={literal(setup.prefix)}")
    created = "\n".join(["", *arguments, ""]) if arguments else ""
    lines += [
        f"async with tertulia.create({created}) as session:",
        f"    async for text in session.stream({', '.join(asked)}):",
        "        document.body.append(text)",
    ]
    return "\n".join(lines) + "\n"
