"""AdamW, SGD and Muon as PyTorch defines them, and LAMB as Optax does, in float64."""

from collections.abc import Iterable, Sequence

import numpy as np

from emit.reference.arrays import Array, Arrays, Options


def norm_of(gradients: Iterable[Array]) -> float:
    return float(np.linalg.norm([np.linalg.norm(gradient) for gradient in gradients]))


def _state(inputs: Arrays, moment: str, names: Sequence[str]) -> dict[str, Array]:
    """For each of these weights that has this moment, whether the state is flat or split."""
    key = f"optimizer.{moment}"
    if key not in inputs:
        return {name: inputs[f"{key}.{name}"] for name in names if f"{key}.{name}" in inputs}
    parts = np.split(inputs[key], np.cumsum([inputs[name].size for name in names])[:-1])
    return {name: part.reshape(inputs[name].shape) for name, part in zip(names, parts, strict=True)}


def gradients_behind(old: Arrays, new: Arrays, names: Sequence[str], options: Options) -> dict[str, Array]:
    """The clipped gradients that take these weights' first moments from `old` to `new`."""
    found = {}
    for moment, kept in (("m", options["beta1"]), ("velocity", options["momentum"])):
        before, share = _state(old, moment, names), 1 if options["optimizer"] == "sgd" else 1 - kept
        for name, after in _state(new, moment, names).items():
            found[name] = (after.astype(np.float64) - kept * before[name].astype(np.float64)) / share
    return found


def clipping(norm: float, options: Options) -> float:
    """What gradients of this norm are multiplied by."""
    return min(1, options["clip_norm"] / (norm + 1e-6)) if options["clip_norm"] else 1


def turning_points(inputs: Arrays, names: Sequence[str], options: Options) -> dict[str, Array]:
    """For each of these weights that has Adam's moments, the gradient at which its step is longest, eps aside.

    The step is (a + b·g) / √(c + d·g²). It rises with g up to b·c / (a·d), and falls a little beyond.
    """
    b1, b2 = options["beta1"], options["beta2"]
    m, v = (_state(inputs, moment, names) for moment in "mv")
    return {name: np.nan_to_num((1 - b1) * b2 * v[name] / (b1 * (1 - b2) * m[name])) for name in m}


def _orthogonalised(array: Array) -> Array:
    """Newton-Schulz steps are a polynomial in each singular value."""
    left, values, right = np.linalg.svd(np.nan_to_num(array).reshape(len(array), -1), full_matrices=False)
    values = values / max(float(np.linalg.norm(array)), 1e-7)
    for _ in range(5):
        values = 3.4445 * values - 4.775 * values**3 + 2.0315 * values**5
    return np.asarray(0.2 * max(len(left), right.shape[1]) ** 0.5 * (left * values) @ right).reshape(array.shape)


def optimise(inputs: Arrays, gradients: Arrays, options: Options) -> dict[str, Array]:
    """The new weights and state, by the names of the old ones. `gradients` are those of the trained weights."""
    optimizer, b1, b2, momentum = (options[name] for name in ("optimizer", "beta1", "beta2", "momentum"))
    state = {moment: _state(inputs, moment, list(gradients)) for moment in ("m", "v", "velocity")}
    m, v, velocity = state.values()
    factor = clipping(norm_of(gradients.values()), options)
    results = {} if optimizer == "sgd" else {"optimizer.step": inputs["optimizer.step"] + 1}
    for name in gradients:
        weights, gradient = inputs[name], gradients[name] * factor
        if optimizer == "sgd":
            velocity[name] = direction = momentum * velocity[name] + gradient
        elif name in velocity:
            velocity[name] = gradient + momentum * (velocity[name] - gradient)
            direction = _orthogonalised(gradient + momentum * (velocity[name] - gradient))
        else:
            step = results["optimizer.step"]
            m[name] = b1 * m[name] + (1 - b1) * gradient
            v[name] = b2 * v[name] + (1 - b2) * gradient**2
            direction = m[name] / (1 - b1**step) / (np.sqrt(v[name] / (1 - b2**step)) + options["adam_eps"])
        if optimizer != "sgd" and (weights.ndim > 1 or not options["decay_matrices_only"]):
            direction = direction + options["weight_decay"] * weights
        if optimizer == "lamb" and weights.any() and direction.any():
            direction = direction * (np.linalg.norm(weights) / np.linalg.norm(direction))
        results[name] = weights - inputs["learning_rate"] * direction
    for moment, new in state.items():
        key = f"optimizer.{moment}"
        if key in inputs:
            results[key] = np.concatenate([array.ravel() for array in new.values()])
        else:
            results |= {f"{key}.{name}": array for name, array in new.items()}
    return results
