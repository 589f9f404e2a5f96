"""Pairs of modules that we did not write: exported from JAX, or typed out."""

import jax
import numpy as np


def pair(function, *shapes, backward=None, keep_unused=True):
    """A shape is a tuple for f32, or a pair of one and a type. The backward is JAX's own unless one is given."""
    specs = [each if each and isinstance(each[0], tuple) else (each, np.float32) for each in shapes]
    arguments = [jax.ShapeDtypeStruct(*spec) for spec in specs]
    result = jax.eval_shape(function, *arguments)
    dy = jax.tree.leaves(result)

    def autodiff(*a):
        gradients = jax.vjp(function, *a[: len(specs)])[1](jax.tree.structure(result).unflatten(a[len(specs) :]))
        return [each for each in gradients if each.dtype != jax.float0]

    first = jax.jit(function, keep_unused=True).lower(*arguments)
    return [first.as_text(), jax.jit(backward or autodiff, keep_unused=keep_unused).lower(*arguments, *dy).as_text()]


def typed(forward, backward, x="3xf32", y=None):
    """Bodies that end in %y and in %dx. $T is the type of x, $S a scalar f32, and `= .` is `= stablehlo.`."""

    def module(arguments, body, result, type):
        text = f"func.func @main({arguments}) -> tensor<{type}> {{\n{body}\nreturn {result} : tensor<{type}>\n}}"
        return text.replace("$T", f"tensor<{x}>").replace("$S", "tensor<f32>").replace("= .", "= stablehlo.")

    return module("%x: $T", forward, "%y", y or x), module(f"%x: $T, %dy: tensor<{y or x}>", backward, "%dx", x)
