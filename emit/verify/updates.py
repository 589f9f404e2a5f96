"""What an optimiser's step should give. It may be off by as much as gradients within their bounds move it."""

from collections.abc import Mapping

import numpy as np

from emit.arrays.types import Array
from emit.models.options import BY_TENSOR
from emit.options import Options
from emit.reference.arrays import Scaled, largest
from emit.reference.optimizers import clipping, norm_of, optimise, turning_points
from emit.verify.bounds import Expected, for_scaled


def after_update(
    old: Mapping[str, Array], gradients: Mapping[str, Expected], norm: Expected, options: Options
) -> dict[str, Expected]:
    """The new weights and state. `gradients` are by their weights' names, and `norm` is that of them all."""
    size, off = float(norm.want), float(norm.bound)
    factor, *factors = (clipping(each, options) for each in (size, max(size - off, 0), size + off))
    true, least, most = {}, {}, {}
    for name, gradient in gradients.items():
        ends = [(gradient.want + way * gradient.bound) * each for way in (-1, 1) for each in factors]
        true[name], least[name], most[name] = gradient.want * factor, np.min(ends, 0), np.max(ends, 0)
    turns = true | turning_points(old, list(gradients), options)
    tried = [least, most, {name: np.clip(turns[name], least[name], most[name]) for name in true}]
    is_by_tensor = options["optimizer"] in BY_TENSOR
    random = np.random.default_rng(0)
    for _ in range(2 * is_by_tensor):  # Muon amplifies an error in each direction that the gradient lacks.
        tried.append({n: np.where(random.random(true[n].shape) < 0.5, least[n], most[n]) for n in true})
    unclipped = {**options, "clip_norm": None}
    new = optimise(old, true, unclipped)
    reaches = {name: np.zeros(np.shape(value)) for name, value in new.items()}
    while tried:  # One at a time, since each is as large as the weights and their state.
        for name, value in optimise(old, tried.pop(), unclipped).items():
            np.maximum(reaches[name], np.abs(value - new[name]), out=reaches[name])
    results = {}
    for name, value in new.items():
        reach: Array | float = reaches.pop(name)
        if name in gradients:
            own = for_scaled(Scaled(value, largest(value - old[name]) + largest(value) / 16), norm.dtype)
            reach = _of_whole_tensor(np.asarray(reach), value - old[name]) if is_by_tensor else reach
        else:
            own = for_scaled(Scaled(np.asarray(value), np.abs(value) + np.abs(old[name])), norm.dtype)
        results[name] = Expected(own.want, np.broadcast_to(own.bound + reach, own.want.shape), norm.dtype)
    return results


def _of_whole_tensor(reach: Array, step: Array) -> float:
    """LAMB and Muon about fix a step's norm. Once the trials move a step by half, its direction may be any."""
    return largest(reach) if 2 * largest(reach) < largest(step) else max(largest(reach), 3 * norm_of([step]))
