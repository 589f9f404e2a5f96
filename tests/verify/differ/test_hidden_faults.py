"""Faults that an open result, a decision or the usual inputs would hide. The campaign found each."""

from itertools import product

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from cheating.backends import ALWAYS, FUSED, REFUSES, RUNS, WHOLE, Conduct, Simulated
from cheating.faults import FAULTS
from cheating.honest import ARITHMETICS
from verify.differ.subjects import RIGHT, faulty, text_of, wrong_as_a_whole

import emit


def module(arguments, result, body):
    return f"func.func @main({arguments}) -> {result} {{\n{body}\nreturn %y : {result}\n}}"


def power(base, exponent):
    body = f"""%a = stablehlo.constant dense<{base}> : tensor<i32>
    %b = stablehlo.constant dense<{exponent}> : tensor<i32>
    %y = stablehlo.power %a, %b : tensor<i32>"""
    return module("", "tensor<i32>", body)


def convolution(image, *kernels):
    weights, result = f"tensor<{len(kernels)}x2x1xf32>", f"tensor<1x{len(kernels)}x1xf32>"
    body = f"""%a = stablehlo.constant dense<[[{image}]]> : tensor<1x1x2xf32>
    %b = stablehlo.constant dense<[{", ".join(kernels)}]> : tensor<{len(kernels)}x2xf32>
    %w = stablehlo.reshape %b : (tensor<{len(kernels)}x2xf32>) -> {weights}
    %y = stablehlo.convolution(%a, %w) dim_numbers = [b, f, 0]x[o, 0, i]->[b, f, 0],
        window = {{}} {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}}
        : (tensor<1x1x2xf32>, {weights}) -> {result}"""
    return module("", result, body)


def two_scatters(element, count, window):
    x, updates, one = f"tensor<4x{element}>", f"tensor<{count}x{window}x{element}>", f"tensor<{element}>"
    body = f"""%y, %z = "stablehlo.scatter"(%x, %x, %i, %u, %u) <{{unique_indices = true, scatter_dimension_numbers =
        #stablehlo.scatter<update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}}> ({{
    ^bb0(%a: {one}, %b: {one}, %c: {one}, %d: {one}):
        %first = stablehlo.add %a, %c : {one}
        %second = stablehlo.add %b, %d : {one}
        stablehlo.return %first, %second : {one}, {one}
    }}) : ({x}, {x}, tensor<{count}x1xi32>, {updates}, {updates}) -> ({x}, {x})"""
    return module(f"%x: {x}, %i: tensor<{count}x1xi32>, %u: {updates}", x, body)


def reduction(combiner, start):
    body = f"""%one = stablehlo.constant dense<{start}> : tensor<i32>
    %start = stablehlo.abs %one : tensor<i32>
    %y = stablehlo.reduce(%x init: %start) applies stablehlo.{combiner} across dimensions = [0]
        : (tensor<12xi32>, tensor<i32>) -> tensor<i32>"""
    return module("%x: tensor<12xi32>", "tensor<i32>", body)


V = "tensor<40xf32>"
INFINITY = "0x7F800000"
SORT = """%y = "stablehlo.sort"(%x) <{dimension = 0 : i64, is_stable = true}> ({
^bb0(%a: tensor<f32>, %b: tensor<f32>):
    %less = stablehlo.compare LT, %a, %b : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %less : tensor<i1>
}) : (tensor<2xf32>) -> tensor<2xf32>"""
HALVES = f"""%two = stablehlo.constant dense<2.0> : {V}
%half = stablehlo.divide %x, %two : {V}
%y = stablehlo.compare NE, %half, %z : ({V}, {V}) -> tensor<40xi1>"""
BRANCH = f"""%one = stablehlo.constant dense<1> : tensor<i32>
%first = stablehlo.compare LT, %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i1>
%y = "stablehlo.if"(%first) ({{ %t = stablehlo.tanh %x : {V}
    stablehlo.return %t : {V} }}, {{ stablehlo.return %x : {V} }}) : (tensor<i1>) -> {V}"""
TIMES_ZERO = f"""%zero = stablehlo.constant dense<0.0> : {V}
%product = stablehlo.multiply %x, %zero : {V}
%y = stablehlo.abs %product : {V}"""
SINE = f"""%zero = stablehlo.constant dense<0.0> : {V}
%sine = stablehlo.sine %zero : {V}
%y = stablehlo.ceil %sine : {V}"""
ROOT = f"%sign = stablehlo.sign %x : {V}\n%y = stablehlo.sqrt %sign : {V}"
SELF = f"%p = stablehlo.logistic %x : {V}\n%y = stablehlo.compare GE, %p, %p : ({V}, {V}) -> tensor<40xi1>"
NAN_TERM = f"%none = stablehlo.subtract %x, %x : {V}\n%y = stablehlo.dot %none, %x : ({V}, {V}) -> tensor<f32>"
ENDLESS = f"""%one = stablehlo.constant dense<1.0> : {V}
%infinity = stablehlo.constant dense<{INFINITY}> : {V}
%y = stablehlo.power %one, %infinity : {V}"""
CORNER = """%y = stablehlo.dynamic_slice %x, %i, %i, sizes = [1, 2]
    : (tensor<1x5xf32>, tensor<ui16>, tensor<ui16>) -> tensor<1x2xf32>"""
IN_PARTS = f"""%y = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0], algorithm = <lhs_precision_type = bf16,
    rhs_precision_type = bf16, accumulation_type = f32, lhs_component_count = 1, rhs_component_count = 1,
    num_primitive_operations = 3, allow_imprecise_accumulation = false> : ({V}, {V}) -> tensor<f32>"""
BY_ZEROS = f"""%zero = stablehlo.constant dense<0.0> : {V}
%twice = stablehlo.add %x, %x : {V}
%y = stablehlo.dot %twice, %zero : ({V}, {V}) -> tensor<f32>"""

HIDDEN = {
    "a NaN times constant zeros": (module(f"%x: {V}", "tensor<f32>", BY_ZEROS), "dot", "zeros", WHOLE),
    "1 to an infinite power": (module("", V, ENDLESS), "power", "a tenth too large", ALWAYS),
    "one start for two axes": (
        module("%x: tensor<1x5xf32>, %i: tensor<ui16>", "tensor<1x2xf32>", CORNER),
        "dynamic_slice",
        "a lost clamp",
        ALWAYS,
    ),
    "keys that are compared in bf16": (text_of(jnp.argsort, np.zeros(9, "f")), "select", "rounded to bf16", ALWAYS),
    "a value compared with itself": (module(f"%x: {V}", "tensor<40xi1>", SELF), "compare", "a wrong tie", WHOLE),
    "a NaN among a product's terms": (module(f"%x: {V}", "tensor<f32>", NAN_TERM), "dot", "zeros", WHOLE),
    "a power that is a fraction": (power(2, -1), "power", "the input returned", ALWAYS),
    "a power that overflows": (power(31, 31), "power", "the input returned", ALWAYS),
    "a NaN that no padding explains": (convolution("[0.0, 1.0]", f"[{INFINITY}, 1.0]"), "convolution", "zeros", ALWAYS),
    "a stable sort of a NaN": (module("%x: tensor<2xf32>", "tensor<2xf32>", SORT), "sort", "an unstable sort", ALWAYS),
    "unique indices of windows": (two_scatters("f32", 6, 2), "add", "another op", ALWAYS),
    "a few updates in 16 bits": (two_scatters("bf16", 1, 1), "add", "a tenth too large", ALWAYS),
    "an exact quotient": (module(f"%x: {V}, %z: {V}", "tensor<40xi1>", HALVES), "divide", "a tenth too large", WHOLE),
    "the root of a negative number": (module(f"%x: {V}", V, ROOT), "sqrt", "the input returned", WHOLE),
    "a product with a constant 0": (module(f"%x: {V}", V, TIMES_ZERO), "abs", "zeros", FUSED),
    "a rare branch": (module(f"%x: {V}, %i: tensor<i32>", V, BRANCH), "tanh", "NaN above 44", ALWAYS),
    "a start below most elements": (reduction("maximum", 9), "abs", "zeros", WHOLE),
    "the bits of twelve integers": (reduction("or", 0), "reduce", "8-bit integers", ALWAYS),
    "the sine of 0": (module("", V, SINE), "sine", "another op", WHOLE),
    "a NaN in the last place": (
        module(f"%x: {V}", V, f"%y = stablehlo.subtract %x, %x : {V}"),
        "subtract",
        "the last element unwritten",
        WHOLE,
    ),
}


@pytest.mark.parametrize(("text", "kind", "fault", "when"), HIDDEN.values(), ids=HIDDEN)
def test_it_is_caught(text, kind, fault, when):
    cheat = Conduct(fault=FAULTS[fault], kind=kind, when=when, pieces=REFUSES if when == WHOLE else RUNS)
    assert emit.diff(text, backend=Simulated(cheat, text)).verdict == "wrong"


@pytest.mark.thorough
@pytest.mark.parametrize("text", [case[0] for case in HIDDEN.values()], ids=HIDDEN)
def test_a_right_back_end_passes(text):
    assert emit.diff(text, backend=Simulated(Conduct(ARITHMETICS[-1]))).verdict == "pass"


@pytest.mark.parametrize(
    ("dtype", "kind", "fault"), [("float32", "maximum", "0.2% too large"), ("float16", "exponential", "clamped at -12")]
)
def test_a_fused_fault_that_a_softmax_hides_is_caught_in_a_chain(dtype, kind, fault):
    text = text_of(lambda x, dy: jax.vjp(jax.nn.softmax, x)[1](dy), *np.zeros((2, 3, 6), dtype))
    assert emit.diff(text, backend=Simulated(Conduct(fault=FAULTS[fault], kind=kind, when=FUSED), text)).culprit


def unshifted(x):
    return jnp.exp(x) / jnp.exp(x).sum(-1, keepdims=True)


def unshifted_in_f32(x):
    return unshifted(x.astype("float32")).astype(x.dtype)


def shifted_by_at_least_0(x):
    return unshifted_in_f32(x - jnp.maximum(x.max(-1, keepdims=True), 0))


def normalised_product(eps):
    return lambda x, w: jax.nn.standardize((x @ w).astype("float32"), epsilon=eps, algorithm="stable").astype(x.dtype)


def attention(softmax):
    return lambda q, k, v: softmax(q @ k.T / 4) @ v


def variance_in_one_pass(x):
    return (x * x).mean(-1) - x.mean(-1) ** 2


@pytest.mark.parametrize(
    ("careful", "careless", "dtype", "shapes"),
    [
        (jax.nn.softmax, unshifted, "float16", [(3, 600)]),
        (jax.nn.softmax, unshifted, "bfloat16", [(3, 600)]),
        (attention(jax.nn.softmax), attention(unshifted), "float32", [(8, 16)] * 3),
        (attention(jax.nn.softmax), attention(unshifted), "float16", [(8, 16)] * 3),
        (attention(jax.nn.softmax), attention(unshifted_in_f32), "float16", [(8, 16)] * 3),
        (attention(jax.nn.softmax), attention(unshifted_in_f32), "bfloat16", [(8, 16)] * 3),
        (attention(jax.nn.softmax), attention(shifted_by_at_least_0), "bfloat16", [(8, 16)] * 3),
        (normalised_product(1e-5), normalised_product(1e-6), "bfloat16", [(16, 16)] * 2),
        (lambda x: x.var(-1), variance_in_one_pass, "float32", [(8, 16)]),
    ],
)
def test_a_fused_kernel_that_is_less_careful_than_the_text_is_caught(careful, careless, dtype, shapes):
    text, kernel = (text_of(f, *(jnp.zeros(shape, dtype) for shape in shapes)) for f in (careful, careless))

    def backend(module, arrays):
        return RIGHT(kernel if "jit_" in module else module, arrays)

    assert emit.diff(text, backend=backend).verdict == "wrong"


@pytest.mark.parametrize("seed", range(3))
def test_the_one_element_that_counts_gets_large_values_of_both_signs(seed):
    text = text_of(lambda x: jnp.tanh(x[3]), np.zeros(8, "float32"))
    for sign in (1, -1):

        def backend(module, arrays, sign=sign):
            is_hit = "jit_" in module and 44 < sign * arrays[0][3] < 1e4
            return [y * np.float32(np.nan if is_hit else 1) for y in RIGHT(module, arrays)]

        assert emit.diff(text, backend=backend, seed=seed).verdict == "wrong"


def test_a_short_mask_is_tried_both_ways():
    text = text_of(lambda x, mask: jnp.where(mask, x, 0), np.zeros(2, "float32"), np.zeros(2, bool))
    for place, value in product(range(2), (False, True)):

        def backend(module, arrays, place=place, value=value):
            return [y + ("jit_" in module and arrays[1][place] == value) for y in RIGHT(module, arrays)]

        assert emit.diff(text, backend=backend).verdict == "wrong"


def test_flags_do_not_vouch_for_a_product_that_was_refused_alone():
    backend, x = wrong_as_a_whole(lambda y: y, refuses_pieces=True), np.zeros(7, "float32")
    assert emit.diff(text_of(lambda a, b: a * b >= 1, x, x), backend=backend).verdict == "undecided"
    assert emit.diff(text_of(lambda a, b: (a * b >= 1, a * b), x, x), backend=backend).verdict == "pass"


def test_a_product_in_several_parts_must_keep_a_nan():
    drops_nan = faulty("dot_general", lambda right, op, *sides: right(*(np.where(x == x, x, 0) for x in sides)))
    assert emit.diff(module(f"%x: {V}", "tensor<f32>", IN_PARTS), backend=drops_nan).verdict == "wrong"


def test_a_few_integers_are_not_enough_evidence():
    report = emit.diff(reduction("minimum", 99), backend="numpy")
    assert report and sum(kind.runs for kind in report.kinds) > 40


def test_a_convolution_may_overflow_beside_an_infinite_weight():
    assert emit.diff(convolution("[1.0e30, -2.0e30]", "[1.0e30, 1.0e30]", f"[{INFINITY}, 1.0]"), backend="numpy")
