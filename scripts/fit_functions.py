"""Fits the functions in templates/fitted/, and rewrites their coefficients in place.

After a change, run `stablehlo-emit sweep gelu_erf --exhaustive` with `--target xla-cpu`, and again with `--no-chlo`.
"""

import re
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any

import mpmath

TEMPLATES = Path(__file__).parent.parent / "templates" / "fitted"
_DIGITS = {"f32": 9, "f64": 17}

Tables = dict[str, list[Any]]  # Coefficients by their name in the template, which begins with their type.


def erfcx(dtype: str, largest: int, degree: int) -> Tables:
    """erfcx(a) = exp(a²)·erfc(a) falls like 1/a, so the denominator has one degree more than the numerator.

    The fit interpolates at Chebyshev points of t = 2/(2 + a), from 0 to where erfc underflows. Powers go from
    the highest down. Both constant terms are 1, so that erfcx(0) is exact.
    """
    count, least = 2 * degree + 1, mpmath.mpf(2) / (2 + largest)
    # The first of count + 1 Chebyshev points is moved onto a = 0, where the constant terms fit already.
    cosines = [mpmath.cospi(mpmath.mpf(2 * i + 1) / (2 * count + 2)) for i in range(count + 1)]
    points = [2 / (least + (1 - least) * (1 + c) / (1 + cosines[0])) - 2 for c in cosines[1:]]
    values = [mpmath.exp(a * a) * mpmath.erfc(a) for a in points]
    rows = [
        [a**k for k in range(degree, 0, -1)] + [-value * a**k for k in range(degree + 1, 0, -1)]
        for a, value in zip(points, values, strict=True)
    ]
    solution = list(mpmath.lu_solve(mpmath.matrix(rows), mpmath.matrix([value - 1 for value in values])))
    return {f"{dtype}_numerator": solution[:degree], f"{dtype}_denominator": solution[degree:]}


def normal_tail(degree: int = 10, exponent: int = 32) -> Tables:
    """Φ(−a) = ½(1 + q(a))^−exponent. Powers of q go from the first up.

    Remez's exchange minimises the worst error as a share of gelu_erf's own bound, which is wide in the tail.
    """
    points = [mpmath.mpf(step) / 50 for step in range(1, 586)]  # Past 11.7 the bound's 2⁻¹⁰⁰ is all that counts.
    wanted, allowed = [], []
    for a in points:
        tail = mpmath.ncdf(-a)
        root = (2 * tail) ** (-mpmath.mpf(1) / exponent)
        relative_bound = 2.0**-20 * (1 + abs(1 - a * mpmath.npdf(a) / tail)) + 2.0**-100 / (a * tail)
        wanted.append(root - 1)
        allowed.append(relative_bound * root / exponent)
    peaks = [round((k + 1) * (len(points) - 1) / (degree + 2)) for k in range(degree + 1)]
    while True:
        rows = [
            [*(points[i] ** k for k in range(1, degree + 1)), (-1) ** turn * allowed[i]] for turn, i in enumerate(peaks)
        ]
        *q, _ = mpmath.lu_solve(mpmath.matrix(rows), mpmath.matrix([wanted[i] for i in peaks]))
        errors = [
            (sum(c * a**k for k, c in enumerate(q, 1)) - want) / room
            for a, want, room in zip(points, wanted, allowed, strict=True)
        ]
        if peaks == (peaks := _alternating_peaks(errors, degree + 1)):
            return {"f32_coefficients": q}


def _alternating_peaks(errors: list[Any], count: int) -> list[int]:
    """The largest error of each run of one sign. Surplus runs go from whichever end has the smaller."""
    runs = groupby(range(len(errors)), key=lambda i: errors[i] > 0)
    peaks = [max(run, key=lambda i: abs(errors[i])) for _, run in runs]
    while len(peaks) > count:
        peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
    return peaks


def fits() -> dict[Path, Tables]:
    with mpmath.workdps(100):
        return {
            TEMPLATES / "erfcx.j2": erfcx("f32", largest=10, degree=4) | erfcx("f64", largest=27, degree=10),
            TEMPLATES / "normal_tail.j2": normal_tail(),
        }


def filled_in(template: str, tables: Mapping[str, list[Any]]) -> str:
    for name, coefficients in tables.items():
        numbers = [f"{float(number):.{_DIGITS[name[:3]] - 1}e}" for number in coefficients]
        rows = "".join(f"    {', '.join(numbers[i : i + 4])},\n" for i in range(0, len(numbers), 4))
        template = re.sub(rf"(set {name} = \[\n)[^\]]*", rf"\g<1>{rows}", template)
    return template


if __name__ == "__main__":
    for path, tables in fits().items():
        path.write_text(filled_in(path.read_text(encoding="utf-8"), tables), encoding="utf-8")
