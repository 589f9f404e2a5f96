"""Fits the rational functions of templates/fitted/erfcx.j2, and rewrites their coefficients in place.

erfcx(a) = exp(a²)·erfc(a) falls like 1/a, so the denominator has one degree more than the numerator. The fit
interpolates at Chebyshev points of t = 2/(2 + a), from 0 to where erfc underflows. After a change, run
`stablehlo-emit sweep gelu_erf --exhaustive` with `--target xla-cpu`, and again with `--no-chlo`.
"""

import re
from pathlib import Path

import mpmath

TEMPLATE = Path(__file__).parent.parent / "templates" / "fitted" / "erfcx.j2"
# The largest argument, the numerator's degree, and the digits to print.
FITS = {"f32": (10, 4, 9), "f64": (27, 10, 17)}


def coefficients(dtype: str) -> dict[str, list[str]]:
    """Highest power first. Both constant terms are 1, so that erfcx(0) is exact."""
    largest, degree, digits = FITS[dtype]
    count = 2 * degree + 1
    with mpmath.workdps(100):
        least = mpmath.mpf(2) / (2 + largest)
        # The first of count + 1 Chebyshev points is moved onto a = 0, where the constant terms fit already.
        cosines = [mpmath.cospi(mpmath.mpf(2 * i + 1) / (2 * count + 2)) for i in range(count + 1)]
        points = [2 / (least + (1 - least) * (1 + c) / (1 + cosines[0])) - 2 for c in cosines[1:]]
        values = [mpmath.exp(a * a) * mpmath.erfc(a) for a in points]
        rows = [
            [a**k for k in range(degree, 0, -1)] + [-value * a**k for k in range(degree + 1, 0, -1)]
            for a, value in zip(points, values, strict=True)
        ]
        solution = mpmath.lu_solve(mpmath.matrix(rows), mpmath.matrix([value - 1 for value in values]))
        numbers = [f"{float(number):.{digits - 1}e}" for number in solution]
    return {"numerator": numbers[:degree], "denominator": numbers[degree:]}


def refitted(template: str) -> str:
    for dtype in FITS:
        for part, numbers in coefficients(dtype).items():
            rows = "".join(f"    {', '.join(numbers[i : i + 4])},\n" for i in range(0, len(numbers), 4))
            template = re.sub(rf"(set {dtype}_{part} = \[\n)[^\]]*", rf"\g<1>{rows}", template)
    return template


if __name__ == "__main__":
    TEMPLATE.write_text(refitted(TEMPLATE.read_text(encoding="utf-8")), encoding="utf-8")
