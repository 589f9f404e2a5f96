"""The ops of a language model in SymPy, attention apart."""

from typing import Any

import numpy as np
import sympy

from emit.reference import stored
from emit.reference.arrays import Array, Arrays, Options
from emit.reference.definitions import Results, swish


def embedding(inputs: Arrays, options: Options) -> Results:
    table = stored.matrix(inputs, "table", options["weights"], options["shape"][1])
    return {"y": table[inputs["ids"].astype(int)]}


def swiglu(inputs: Arrays, options: Options) -> Results:
    return {"y": np.frompyfunc(swish, 1, 1)(inputs["gate"]) * inputs["up"]}


def matmul(inputs: Arrays, options: Options) -> Results:
    return {"y": inputs["a"] @ (inputs["b"].mT if options["transposed"] else inputs["b"])}


def log_softmax(inputs: Arrays, options: Options) -> Results:
    total = np.frompyfunc(sympy.exp, 1, 1)(inputs["x"]).sum(options["axis"], keepdims=True)
    return {"y": inputs["x"] - np.frompyfunc(sympy.log, 1, 1)(total)}


def argmax(inputs: Arrays, options: Options) -> Results:
    def first_largest(row: Array) -> Any:
        """The first that no later one exceeds."""
        return sympy.Piecewise(*((i, sympy.And(*(x >= later for later in row[i + 1 :]))) for i, x in enumerate(row)))

    rows = np.moveaxis(inputs["x"], options["axis"], -1)
    places = [first_largest(row) for row in rows.reshape(-1, rows.shape[-1])]
    return {"y": np.array(places, object).reshape(rows.shape[:-1])}
