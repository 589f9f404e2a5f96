import numpy as np
import pytest
from support import assert_close, random_inputs

import emit


def network(graph):
    """Fan-out, a shared weight, an unused one, and every step that is not a layer."""
    x, w, b = graph.input("x", (3, 4)), graph.parameter("fc.weight", (4, 4)), graph.parameter("fc.bias", 4)
    token, _ = graph.parameter("token", 2), graph.parameter("unused", 2)
    h = graph.gelu(graph.dense(x, w, b))
    h = h + graph.dense(graph.layer_norm(h, b, b), w, b) * h
    h = graph.concatenate([token.repeat(3), (1 - 0.5 * h).transpose(1, 0).reshape(3, 4).slice(1, 1, 3)], 1)
    return x, graph.softmax_cross_entropy(h - x, graph.input("labels", 3, "i32"))


@pytest.mark.parametrize("target", ["generic", "xla-cpu"])
def test_gradients_match_finite_differences(target):
    graph = emit.Graph(dtype="f64", target=target)
    x, loss = network(graph)
    forward = emit.Executable(graph.module({"loss": loss}))
    module = graph.module(graph.gradients(loss) | graph.gradients(loss, wrt=[x]))
    inputs = random_inputs(module)
    results = emit.run(module, inputs)
    assert list(results) == ["grad.fc.weight", "grad.fc.bias", "grad.token", "grad.unused", "grad.x"]
    for result, got in results.items():
        name, want = result.removeprefix("grad."), np.zeros_like(got)
        for index in np.ndindex(got.shape):
            step = np.zeros_like(got)
            step[index] = 1e-6
            up, down = (forward(inputs | {name: inputs[name] + sign * step})["loss"] for sign in (1, -1))
            want[index] = (up - down) / 2e-6
        assert_close(got, want, 1e-7)


def test_equal_layers_share_a_function_and_a_forward_saves_nothing():
    graph = emit.Graph()
    h = graph.parameter("x", (2, 4))
    for _ in range(5):
        h = graph.gelu(h)
    gradient = graph.module({"y": h, **graph.gradients(h)})
    assert [spec.name for spec in gradient.inputs] == ["x", "dy"]
    assert (gradient.text.count("func.func private"), gradient.text.count(" call @")) == (2, 10)
    assert "slope" not in graph.module({"y": h}).text


def test_layers_that_differ_only_in_an_option_stay_apart():
    graph = emit.Graph()
    x = graph.input("x", (1, 2))
    results = {str(eps): graph.rms_norm(x, affine="none", eps=eps) for eps in (1e-20, 1e20)}
    found = emit.run(graph.module(results), [np.ones((1, 2), np.float32)])
    assert_close([each[0, 0] for each in found.values()], [1, 1e-10], 1e-6)


def test_names_stay_text():
    name = 'a"b\\c\n) é'
    graph = emit.Graph()
    with graph.scope(name):
        y = graph.relu(graph.input(name, 1))
    assert emit.run(graph.module({name: y}, comment=name).text, {name: np.ones(1, np.float32)}) == {name: 1}


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda g, x: x + x.reshape(3, 2), "cannot combine"),
        (lambda g, x: g.input("i", 2, "i32") * 1.5, "1.5 is no value of i32"),
        (lambda g, x: x.reshape(5), "cannot reshape"),
        (lambda g, x: x.slice(1, 2, 9), "cannot take"),
        (lambda g, x: g.dense(x, x.reshape(3, 2)), "weight: 3x3"),
        (lambda g, x: g.relu(emit.Graph().input("x", 2)), "this graph"),
        (lambda g, x: g.input("x", 2), "name of its own"),
        (lambda g, x: g.input("z", "?x2"), "static"),
        (lambda g, x: g.gelu(x, direction="backward"), "whole graph"),
        (lambda g, x: g.gradients(g.gradients(g.gelu(x), dy=x)["grad.x"], dy=x), "gradient of a gradient"),
    ],
)
def test_mistakes_are_named(mistake, message):
    graph = emit.Graph()
    with pytest.raises(emit.EmitError, match=message):
        mistake(graph, graph.parameter("x", (2, 3)))
