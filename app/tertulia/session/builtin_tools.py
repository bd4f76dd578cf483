"""The playground's tools. They touch nothing outside themselves, and their cost is bounded."""

import ast
import math
import operator
import random
import re
from collections.abc import Callable
from datetime import datetime
from fractions import Fraction
from typing import Annotated, Any

from tertulia.session.errors import OutOfRangeError
from tertulia.session.tools import Tool

_MAX_CHARACTERS = 120
_MAX_BITS = 1000

_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "sqrt": math.sqrt,
    "sin": math.sin,
    "cos": math.cos,
    "tan": math.tan,
    "ln": math.log,
    "log10": math.log10,
    "exp": math.exp,
    "abs": abs,
}
_CONSTANTS = {"pi": math.pi, "e": math.e}


def _bits(value: Fraction) -> int:
    return max(value.numerator.bit_length(), value.denominator.bit_length())


def _evaluate(node: ast.expr) -> Fraction | float:
    """Exact for as long as the numbers are small enough."""
    value: Fraction | float
    match node:
        case ast.Constant(int() | float() as number) if not isinstance(number, bool):
            value = Fraction(repr(number))
        case ast.Name(name) if name in _CONSTANTS:
            value = _CONSTANTS[name]
        case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
            value = _OPERATORS[type(op)](_evaluate(operand))
        case ast.BinOp(left, ast.Pow(), right):
            base, power = _evaluate(left), _evaluate(right)
            small = isinstance(base, Fraction) and _bits(base) * math.fabs(power) < 2 * _MAX_BITS
            value = base**power if small and power % 1 == 0 else math.pow(base, power)
        case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
            value = _OPERATORS[type(op)](_evaluate(left), _evaluate(right))
        case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
            value = _FUNCTIONS[name](_evaluate(argument))
        case _:
            raise SyntaxError
    if not math.isfinite(value):
        raise OverflowError
    return (
        value if isinstance(value, float) or _bits(Fraction(value)) <= _MAX_BITS else float(value)
    )


def calculator(
    expression: Annotated[str, {"pattern": f"^[0-9a-z+*/%^(). -]{{1,{_MAX_CHARACTERS}}}$"}],
) -> str:
    """Works out arithmetic, such as (2 + 3) * 4 or sqrt(2) ^ 3."""
    if len(expression) > _MAX_CHARACTERS:
        raise OutOfRangeError("tools.not_arithmetic")
    source = re.sub(r"(?<![\w.])0+(?=\d)", "", expression.replace("^", "**").strip())
    try:
        value = _evaluate(ast.parse(source, mode="eval").body)
    except SyntaxError:
        raise OutOfRangeError("tools.not_arithmetic") from None
    except OverflowError:
        raise OutOfRangeError("tools.too_large") from None
    except (ValueError, ZeroDivisionError):
        raise OutOfRangeError("tools.undefined") from None
    whole = not isinstance(value, float) and value % 1 == 0
    return str(int(value)) if whole else f"{float(value):.14g}"


def clock() -> str:
    """Gives today's date and the local time."""
    return datetime.now().astimezone().strftime("%A, %Y-%m-%d %H:%M (UTC%z)")


def dice(
    count: Annotated[int, {"minimum": 1, "maximum": 20}] = 1,
    sides: Annotated[int, {"minimum": 2, "maximum": 100}] = 6,
) -> str:
    """Rolls dice."""
    rolls = [random.randint(1, sides) for _ in range(count)]
    return f"{' + '.join(map(str, rolls))} = {sum(rolls)}" if count > 1 else str(rolls[0])


BUILT_IN = {tool.name: tool for tool in (Tool.of(calculator), Tool.of(clock), Tool.of(dice))}
