"""AdamW and SGD as PyTorch defines them, in float64."""

import numpy as np

from emit.reference.arrays import Array, Arrays, Options


def optimise(inputs: Arrays, gradients: Arrays, options: Options) -> dict[str, Array]:
    """The new weights and state, by the names of the old ones. `gradients` are those of the trained weights."""
    ends = np.cumsum([each.size for each in gradients.values()])[:-1]

    def joined(prefix: str, arrays: Arrays) -> Array:
        return np.concatenate([arrays[prefix + name].ravel() for name in gradients])

    def parted(prefix: str, vector: Array) -> dict[str, Array]:
        parts = zip(gradients, np.split(vector, ends), strict=True)
        return {prefix + name: part.reshape(inputs[name].shape) for name, part in parts}

    def state(name: str) -> Array:
        return inputs[f"optimizer.{name}"] if f"optimizer.{name}" in inputs else joined(f"optimizer.{name}.", inputs)

    gradient, rate, results = joined("", gradients), inputs["learning_rate"], {}
    if options["clip_norm"]:
        gradient = gradient * min(1, options["clip_norm"] / (np.linalg.norm(gradient) + 1e-6))
    if options["optimizer"] == "sgd":
        direction = options["momentum"] * state("velocity") + gradient
        moments, decay = {"velocity": direction}, 0
    else:
        b1, b2, decay = options["beta1"], options["beta2"], options["weight_decay"]
        results["optimizer.step"] = step = inputs["optimizer.step"] + 1
        m, v = b1 * state("m") + (1 - b1) * gradient, b2 * state("v") + (1 - b2) * gradient**2
        direction = m / (1 - b1**step) / (np.sqrt(v / (1 - b2**step)) + options["adam_eps"])
        moments = {"m": m, "v": v}
    for name, vector in moments.items():
        key = f"optimizer.{name}"
        results |= {key: vector} if key in inputs else parted(f"{key}.", vector)
    for name, part in parted("", direction).items():
        is_spared = options["decay_matrices_only"] and part.ndim < 2
        results[name] = inputs[name] * (1 if is_spared else 1 - rate * decay) - rate * part
    return results
