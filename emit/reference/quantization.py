"""quantize and dequantize in float64."""

from collections.abc import Callable
from typing import Any

import numpy as np

from emit.reference.arrays import Array, Arrays, Options, Results, Scaled

RANGES = {"int8": (-128, 127), "int4": (-8, 7), "fp8": (-448, 448)}
_NEAR = 2.0**-21  # Eight roundings in f32.


def owners(shape: tuple[int, ...], options: Options) -> tuple[Array, tuple[int, ...]]:
    """For each element, the flat place of its scale; and the shape of the scales."""
    axis, size = options["axis"], options["group_size"]
    if axis is None and size is None:
        return np.zeros(shape, int), ()
    axis, places = -1 if axis is None else axis, np.indices(shape)
    if size is None:
        return places[axis], (shape[axis],)
    sizes = list(shape)
    places[axis], sizes[axis] = places[axis] // size, -(-sizes[axis] // size)
    return np.asarray(np.ravel_multi_index(tuple(places), sizes) if places.size else places[0]), tuple(sizes)


def _for_each_element(inputs: Arrays, name: str, options: Options) -> Any:
    return inputs[name].ravel()[owners(inputs["x"].shape, options)[0]] if name in inputs else 0


def quantize(inputs: Arrays, options: Options) -> Results:
    x, (least, greatest), results = inputs["x"], RANGES[options["levels"]], Results()
    if options["absmax"]:
        owner, shape = owners(x.shape, options)
        peaks = np.zeros(shape)
        np.maximum.at(peaks.reshape(-1), owner.ravel(), np.abs(x).ravel())
        results["scale"] = Scaled(np.asarray(peaks / greatest), np.asarray(peaks / greatest))
        inputs = {"x": x, "scale": np.asarray(peaks / greatest)}
    scale, offset = (_for_each_element(inputs, name, options) for name in ("scale", "zero_point"))

    def level(ratio: Array) -> Array:
        if options["levels"] != "fp8":
            return np.asarray(np.clip(np.rint(np.where(np.isnan(ratio), 0, ratio)) + offset, least, greatest))
        within = np.clip(ratio, least, greatest)
        spacing = np.ldexp(1.0, np.maximum(np.frexp(within)[1] - 4, -9))
        return np.asarray(np.rint(within / spacing) * spacing)

    def changes(nudged: Callable[[int], Array]) -> Array:
        return np.asarray(level(nudged(-1)) < level(nudged(1)))

    # A rounded quotient may fall on either side of a tie that it is close to. One that is exactly a tie may not.
    ratio = np.where(x == 0, 0, x / scale)
    is_near = changes(lambda side: ratio + side * _NEAR * np.abs(ratio))
    is_tie = changes(lambda side: np.nextafter(ratio, side * np.inf)) & (np.float32(scale) == scale)
    return {"y": Scaled(level(ratio), np.where(is_near & ~is_tie, np.inf, 0)), **results}


def dequantize(inputs: Arrays, options: Options) -> Results:
    scale, offset = (_for_each_element(inputs, name, options) for name in ("scale", "zero_point"))
    y = np.asarray((inputs["x"] - offset) * scale)
    return {"y": Scaled(y, np.abs(y))}
