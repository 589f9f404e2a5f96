"""Fits the polynomials of templates/fitted/erfcx.j2, and rewrites them in place.

erfcx(a) = exp(a²)·erfc(a) falls like 1/a, so with t = 2/(2 + a) the ratio erfcx/t is smooth and close to
constant. It is interpolated at Chebyshev points, up to where erfc underflows. After a change, run
`stablehlo-emit sweep gelu_erf --no-chlo --exhaustive`, and again with `--target xla-cpu`.
"""

import re
from pathlib import Path

import mpmath

TEMPLATE = Path(__file__).parent.parent / "templates" / "fitted" / "erfcx.j2"
# The largest argument, the degree, and the digits to print.
FITS = {"f32": (10, 9, 9), "f64": (27, 23, 17)}


def coefficients(dtype: str) -> list[str]:
    """In powers of t − ½, highest first."""
    largest, degree, digits = FITS[dtype]

    def ratio(centred: mpmath.mpf) -> mpmath.mpf:
        t = centred + 0.5
        a = 2 / t - 2
        return mpmath.exp(a * a) * mpmath.erfc(a) / t

    with mpmath.workdps(60):
        fit = mpmath.chebyfit(ratio, [mpmath.mpf(2) / (2 + largest) - 0.5, 0.5], degree + 1)
        return [f"{float(number):.{digits - 1}e}" for number in fit]


def refitted(template: str) -> str:
    for dtype in FITS:
        numbers = coefficients(dtype)
        rows = "".join(f"    {', '.join(numbers[i : i + 4])},\n" for i in range(0, len(numbers), 4))
        template = re.sub(rf"(set {dtype} = \[\n)[^\]]*", rf"\g<1>{rows}", template)
    return template


if __name__ == "__main__":
    TEMPLATE.write_text(refitted(TEMPLATE.read_text(encoding="utf-8")), encoding="utf-8")
