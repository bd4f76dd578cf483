"""Reads GBNF text on its own terms, to see what a model could write under it."""

import re

TOKEN = re.compile(r'(?:(""|[a-z]\w*)|\[([^\]]+)\])(?:\{(\d+),(\d*)\})?')
CHARACTER = r"\\x[0-9A-F]{2}|\\U[0-9A-F]{8}|[^\\]"


def _ranges(text):
    def code(char):
        return int(char[2:], 16) if len(char) > 1 else ord(char)

    spans = re.findall(f"({CHARACTER})(?:-({CHARACTER}))?", text)
    return [(code(low), code(high or low)) for low, high in spans]


def read(grammar):
    """Rule name -> alternatives, each a list of (name or ranges, least, most)."""
    rules = {'""': [[]]}
    for line in grammar.split("\n")[:-1]:
        name, body = line.split(" ::= ", 1)
        rules[name], at = [[]], 0
        while at < len(body):
            if body[at] in " |":
                rules[name] += [[]] * (body[at] == "|")
                at += 1
                continue
            found = TOKEN.match(body, at)
            counts = (int(found[3]), int(found[4] or 1999)) if found[3] else (1, 1)
            assert max(counts) < 2000, "llama.cpp refuses larger counts"
            rules[name][-1].append((found[1] or _ranges(found[2]), *counts))
            at = found.end()
    return rules


def write(grammar, random, limit):
    """A random text, and whether it ended within `limit` characters."""
    rules, text, stack = read(grammar), [], ["root"]
    while stack:
        top = stack.pop()
        if isinstance(top, str):
            for item, least, most in reversed(random.choice(rules[top])):
                stack += [item] * min(most, least + random.choice([0, 1, 1, 2, 3, 20]))
        elif len(text) == limit:
            return "".join(text), False
        else:
            low, high = random.choice(top)
            text.append(chr(random.choice([low, high, random.randint(low, high)])))
    return "".join(text), True


def reply(compiled, random, prefix=""):
    """As a session writes: freely, then on from where that was cut, then closing."""
    text = prefix
    for limit in (random.randint(0, 12), random.randint(0, 80), None):
        more, ended = write(compiled.grammar(text, closing=limit is None), random, limit)
        text += more
        if ended:
            return text
