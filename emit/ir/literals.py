"""Constants: held exactly, and rounded once, to the type they are printed in."""

import math
import struct
import sys
from fractions import Fraction
from functools import lru_cache

from emit.ir.types import FLOAT_TYPES, FormulaError, integer_range

Number = int | float | Fraction

# Irrational constants are carried far past f64, so that each literal is correctly rounded.
PI = Fraction("3.14159265358979323846264338327950288419716939937510")
_ROOT_SCALE = 2**160

_NAMES: dict[Number, str] = {0: "zero", 1: "one", 2: "two", 3: "three", 4: "four", 6: "six", 0.5: "half"}
_BIT_FORMATS = {"f32": ">f", "f64": ">d", "f16": ">e"}


@lru_cache(maxsize=1024)
def exact(decimal: float) -> Fraction:
    """The decimal that was typed, rather than the double nearest to it."""
    return Fraction(str(decimal))


@lru_cache(maxsize=1024)
def square_root(number: Number) -> Fraction:
    return Fraction(math.isqrt(int(Fraction(number) * _ROOT_SCALE**2)), _ROOT_SCALE)


def round_to(number: Number, dtype: str) -> float:
    """The nearest f32 or f64, which is infinite past the type's range."""
    try:
        packed = struct.pack(_BIT_FORMATS[dtype], float(number))
    except OverflowError:
        return math.inf if number > 0 else -math.inf
    return float(struct.unpack(_BIT_FORMATS[dtype], packed)[0])


@lru_cache(maxsize=4096)
def literal(number: Number, dtype: str) -> str:
    """The shortest digits that MLIR reads back as `number` rounded to `dtype`."""
    if dtype not in FLOAT_TYPES:
        least, greatest = integer_range(dtype)
        if not least <= number <= greatest or number != int(number):
            shown = float(number) if isinstance(number, Fraction) else number
            raise FormulaError(f"{shown} is no value of {dtype}; convert the tensor to a float first")
        return str(bool(number)).lower() if dtype == "i1" else str(int(number))
    if dtype == "bf16":  # It is the upper half of an f32, and MLIR rounds the digits to it.
        wide = literal(number, "f32")
        return wide[:6] if wide.startswith("0x") else wide
    if isinstance(number, float) and not math.isfinite(number):
        return "0x" + struct.pack(_BIT_FORMATS[dtype], number).hex().upper()
    rounded = round_to(number, dtype)
    if math.isinf(rounded) or (rounded == 0) != (number == 0):
        raise FormulaError(f"a constant is out of the range of {dtype}")  # MLIR would accept it silently.
    shortest = next(
        candidate for digits in range(17) if round_to(candidate := float(f"{rounded:.{digits}e}"), dtype) == rounded
    )
    mantissa, marker, exponent = repr(shortest).partition("e")
    return f"{mantissa if '.' in mantissa else mantissa + '.0'}{marker}{exponent}"


@lru_cache(maxsize=1024)
def default_name(number: Number) -> str:
    """What to call a constant that the template left unnamed."""
    if number < 0:
        return "neg_" + default_name(-number)
    if not number <= sys.float_info.max:
        return "inf" if number > 0 else "nan"
    return _NAMES.get(number) or "c" + f"{float(number):.6g}".replace(".", "_").replace("+", "")
