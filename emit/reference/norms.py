"""The norms in float64. Each gives its gradients too when `inputs` holds dy."""

import numpy as np

from emit.reference.arrays import (
    Array,
    Arrays,
    Options,
    Results,
    Scaled,
    all_but,
    channel_axis,
    largest,
    mean,
    summed,
)

Axes = tuple[int, ...]


def _spread(vector: Array, x: Array, axes: Axes) -> Array:
    """A parameter that lies along `axes` of x, ready to broadcast."""
    return np.expand_dims(vector, all_but(x, *axes)) if vector.ndim else vector


def _split(x: Array, axes: Axes) -> tuple[Array, Array]:
    """x as unit · 2^exponent, with one exponent for each slice and |unit| < 1, so that no sum or square overflows."""
    _, exponent = np.frexp(np.abs(x).max(axes, keepdims=True, initial=0))
    return np.ldexp(x, -exponent), exponent


def _centred(x: Array, axes: Axes) -> Array:
    """Differences of nearby floats are exact, so measuring from an element loses nothing to a large mean."""
    corner = tuple(slice(0, 1) if axis in axes else slice(None) for axis in range(x.ndim))
    differences = x - x[corner]
    roughly = differences - mean(differences, axes)
    return np.asarray(roughly - mean(roughly, axes))


def _affine(inputs: Arrays, xhat: Array, axes: Axes, exponent: Array | int = 0) -> tuple[Results, Array | None]:
    """y = γ·x̂ + β with its parameter gradients, and the gradient that reaches x̂, which is xhat · 2^exponent."""
    gamma = _spread(inputs.get("gamma", np.array(1.0)), xhat, axes)
    beta = _spread(inputs.get("beta", np.array(0.0)), xhat, axes)
    stretched = np.ldexp(gamma * xhat, exponent)
    results: Results = {"y": Scaled(stretched + beta, max(largest(stretched), largest(beta)))}
    results["xhat"] = np.ldexp(xhat, exponent)
    if "dy" not in inputs:
        return results, None
    dy, lacking = inputs["dy"], all_but(xhat, *(axes if gamma.ndim else ()))
    terms = np.ldexp(dy * xhat, exponent)
    # Terms that overflow even float64 have an infinite scale, which promises nothing.
    size = float(np.fmax.reduce(np.abs(terms).sum(lacking), axis=None, initial=0))
    results.update(dgamma=Scaled(np.asarray(terms.sum(lacking)), size), dbeta=summed(dy, lacking))
    return results, gamma * dy


def _normalise(
    inputs: Arrays,
    options: Options,
    axes: Axes,
    parameter_axes: Axes,
    centre: bool = True,
    view: tuple[int, ...] | None = None,
) -> Results:
    """One statistic per slice along `axes` of x, or of x seen in the shape `view`."""
    shape = inputs["x"].shape
    x = inputs["x"].reshape(view or shape)
    unit, exponent = _split(x, axes)
    deviation = _centred(unit, axes) if centre else unit
    sigma = np.hypot(np.ldexp(np.sqrt(mean(deviation**2, axes)), exponent), np.sqrt(options["eps"]))
    fraction, sigma_exponent = np.frexp(sigma)
    istd, xhat = 1 / sigma, np.ldexp(deviation / fraction, exponent - sigma_exponent)
    results, upstream = _affine(inputs, xhat.reshape(shape), parameter_axes)
    results["istd"] = istd.squeeze(axes)
    if upstream is not None:
        g = upstream.reshape(x.shape)
        direct, through_variance = g / sigma, xhat * mean(g * xhat, axes) / sigma
        dx = direct - through_variance - (mean(direct, axes) if centre else 0)
        results["dx"] = Scaled(dx.reshape(shape), max(map(largest, (dx, direct, through_variance))))
    return results


def layer_norm(inputs: Arrays, options: Options, centre: bool = True) -> Results:
    axes = tuple(sorted(axis % inputs["x"].ndim for axis in options["axes"]))
    return _normalise(inputs, options, axes, axes, centre)


def rms_norm(inputs: Arrays, options: Options) -> Results:
    return layer_norm(inputs, options, centre=False)


def instance_norm(inputs: Arrays, options: Options) -> Results:
    channel = channel_axis(inputs["x"], options)
    return _normalise(inputs, options, all_but(inputs["x"], 0, channel), (channel,))


def group_norm(inputs: Arrays, options: Options) -> Results:
    x, groups = inputs["x"], options["groups"]
    channel = channel_axis(x, options)
    view = (*x.shape[:channel], groups, x.shape[channel] // groups, *x.shape[channel + 1 :])
    return _normalise(inputs, options, all_but(x.reshape(view), 0, channel), (channel,), view=view)


def batch_norm(inputs: Arrays, options: Options) -> Results:
    x, momentum = inputs["x"], options["momentum"]
    channel = channel_axis(x, options)
    axes = all_but(x, channel)
    results = _normalise(inputs, options, axes, (channel,))
    if momentum is not None:
        samples = np.prod([x.shape[axis] for axis in axes])
        share = momentum if samples else 0  # An empty batch changes nothing.
        unit, exponent = _split(x, axes)
        old_mean = (1 - share) * inputs["running_mean"]
        batch_mean, size = (np.ldexp(share * mean(each, axes), exponent).ravel() for each in (unit, np.abs(unit)))
        results["running_mean"] = Scaled(old_mean + batch_mean, max(largest(old_mean), largest(size)))
        unbiased = (_centred(unit, axes) ** 2).sum(axes) / (samples - 1)
        results["running_var"] = (1 - share) * inputs["running_var"] + np.ldexp(share * unbiased, 2 * exponent.ravel())
    return results


def batch_norm_inference(inputs: Arrays, options: Options) -> Results:
    x = inputs["x"]
    axes = (channel_axis(x, options),)
    istd = 1 / np.sqrt(inputs["var"] + options["eps"])
    # x̂ may overflow where γ·x̂ does not, so it is held apart from a power of two.
    pair, exponent = _split(np.stack(np.broadcast_arrays(x, _spread(inputs["mean"], x, axes))), (0,))
    results, upstream = _affine(inputs, (pair[0] - pair[1]) * _spread(istd, x, axes), axes, exponent[0])
    results["istd"] = istd
    if upstream is not None:
        results["dx"] = upstream * _spread(istd, x, axes)
    return results


def channel_layer_norm(inputs: Arrays, options: Options) -> Results:
    """Under `flat`, options["shape"] says what feature map the rows hold."""
    shape = options["shape"] if options["flat"] else inputs["x"].shape
    maps = {name: array.reshape(shape) if name in ("x", "dy") else array for name, array in inputs.items()}
    axes = (channel_axis(maps["x"], options),)
    return _normalise(maps, options, axes, axes)
