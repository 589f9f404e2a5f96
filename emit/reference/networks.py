"""ConvNeXt, ViT and DINOv2 in float64, laid out as transformers has them, and their optimisers."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from emit.errors import EmitError
from emit.reference import activations, layers, norms, windows
from emit.reference.arrays import Array, Arrays, Options, Results, Scaled, largest, scaled


class Variable:
    """An array that collects its gradient, and the size of the terms that made it."""

    def __init__(self, value: Array) -> None:
        self.value, self.scale = value, 0.0
        self.gradient: Any = 0.0


class Recorder:
    """Runs reference layers, and can then run them backwards."""

    def __init__(self, weights: Arrays) -> None:
        self.weights = {name: Variable(array) for name, array in weights.items()}
        self._undo: list[Callable[[], None]] = []

    def layer(self, function: Callable[[Arrays, Options], Results], options: Options, **inputs: Variable) -> Variable:
        arrays = {name: variable.value for name, variable in inputs.items()}
        output = Variable(scaled(function(arrays, options)["y"]).value)

        def backward() -> None:
            results = function({**arrays, "dy": output.gradient}, options)
            for name, variable in inputs.items():
                if f"d{name}" in results:
                    gradient, size = scaled(results[f"d{name}"])
                    variable.gradient = variable.gradient + gradient
                    variable.scale += size

        self._undo.append(backward)
        return output

    def linear(self, x: Variable, forward: Callable[[Array], Array], adjoint: Callable[[Array], Array]) -> Variable:
        def function(inputs: Arrays, options: Options) -> Results:
            return {"dx": adjoint(inputs["dy"])} if "dy" in inputs else {"y": forward(inputs["x"])}

        return self.layer(function, {}, x=x)

    def gather(self, x: Variable, rearrange: Callable[[Array], Array]) -> Variable:
        """Any slicing, transposing or repeating. Doing it to the indices says where gradients go."""
        index = rearrange(np.arange(x.value.size).reshape(x.value.shape))
        return self.linear(
            x,
            lambda array: array.ravel()[index],
            lambda dy: np.bincount(index.ravel(), dy.ravel(), x.value.size).reshape(x.value.shape),
        )

    def add(self, a: Variable, b: Variable) -> Variable:
        return self.layer(
            lambda i, _: {"y": i["a"] + i["b"], "da": i.get("dy", i["a"]), "db": i.get("dy", i["b"])},
            {},
            a=a,
            b=b,
        )

    def multiply(self, a: Variable, b: Variable) -> Variable:
        return self.layer(
            lambda i, _: {"y": i["a"] * i["b"], "da": i.get("dy", 0) * i["b"], "db": i.get("dy", 0) * i["a"]},
            {},
            a=a,
            b=b,
        )

    def join(self, a: Variable, b: Variable) -> Variable:
        def function(inputs: Arrays, options: Options) -> Results:
            if "dy" in inputs:
                return dict(zip(("da", "db"), np.split(inputs["dy"], [a.value.shape[1]], 1), strict=True))
            return {"y": np.concatenate([inputs["a"], inputs["b"]], 1)}

        return self.layer(function, {}, a=a, b=b)

    def activation(self, name: str, x: Variable) -> Variable:
        value, slope, _ = getattr(activations, name)(x.value)
        return self.linear(x, lambda _: value, lambda dy: dy * slope)

    def named(self, function: Callable[..., Results], name: str, x: Variable, **options: Any) -> Variable:
        """A layer with the checkpoint's NAME.weight and, if it has one, NAME.bias."""
        roles = ("gamma", "beta") if "eps" in options else ("weight", "bias")
        pairs = zip(roles, (f"{name}.weight", f"{name}.bias"), strict=True)
        return self.layer(
            function, options, x=x, **{role: self.weights[key] for role, key in pairs if key in self.weights}
        )

    def conv(self, name: str, x: Variable, stride: Sequence[int], padding: int = 0, groups: int = 1) -> Variable:
        options = {"stride": stride, "padding": (padding, padding), "groups": groups, "channels_last": False}
        return self.named(windows.conv2d, name, x, **options)

    def norm(self, name: str, x: Variable, eps: float, axis: int = -1) -> Variable:
        return self.named(norms.layer_norm, name, x, eps=eps, axes=(axis,))

    def dense(self, name: str, x: Variable) -> Variable:
        return self.named(layers.dense, name, x)

    def scale(self, name: str, x: Variable) -> Variable:
        return (
            self.layer(layers.layer_scale, {"axis": -1}, x=x, gamma=self.weights[name]) if name in self.weights else x
        )

    def backward(self, loss: Variable) -> None:
        loss.gradient = np.ones(())
        while self._undo:
            self._undo.pop()()


def _convnext(r: Recorder, config: Options, x: Variable) -> Variable:
    root = config["prefix"]
    x = r.conv(f"{root}embeddings.patch_embeddings", x, config["patch_size"])
    x = r.norm(f"{root}embeddings.layernorm", x, 1e-6, axis=1)
    for stage, depth in enumerate(config["depths"]):
        if stage:
            down = f"{root}encoder.stages.{stage}.downsampling_layer"
            x = r.conv(f"{down}.1", r.norm(f"{down}.0", x, 1e-6, axis=1), (2, 2))
        for block in (f"{root}encoder.stages.{stage}.layers.{index}" for index in range(depth)):
            h = r.conv(f"{block}.dwconv", x, (1, 1), padding=3, groups=x.value.shape[1])
            h = r.norm(f"{block}.layernorm", r.gather(h, lambda a: np.moveaxis(a, 1, 3)), 1e-6)
            h = r.dense(f"{block}.pwconv2", r.activation(config["hidden_act"], r.dense(f"{block}.pwconv1", h)))
            x = r.add(x, r.gather(r.scale(f"{block}.layer_scale_parameter", h), lambda a: np.moveaxis(a, 3, 1)))
    if not config["num_labels"]:
        return x
    pooled = r.layer(layers.global_average_pool, {"channels_last": False}, x=x)
    return r.dense("classifier", r.norm(f"{root}layernorm", pooled, config["layer_norm_eps"]))


def _transformer(r: Recorder, config: Options, image: Variable) -> Variable:
    root, eps, is_vit = config["prefix"], config["layer_norm_eps"], config["model_type"] == "vit"
    x = _tokens(r, f"{root}embeddings", config, image)
    first, second, up, down = (
        ("layernorm_before", "layernorm_after", "intermediate.dense", "output.dense")
        if is_vit
        else ("norm1", "norm2", "mlp.fc1", "mlp.fc2")
    )
    for block in (f"{root}encoder.layer.{index}" for index in range(config["num_hidden_layers"])):
        h = r.norm(f"{block}.{first}", x, eps)
        qkv = {role[0]: r.dense(f"{block}.attention.attention.{role}", h) for role in ("query", "key", "value")}
        h = r.layer(layers.attention, {"heads": config["num_attention_heads"]}, **qkv)
        x = r.add(x, r.scale(f"{block}.layer_scale1.lambda1", r.dense(f"{block}.attention.output.dense", h)))
        h = r.norm(f"{block}.{second}", x, eps)
        if config.get("use_swiglu_ffn"):
            h = r.dense(f"{block}.mlp.weights_in", h)
            gate, value = (
                r.gather(h, lambda a: np.split(a, 2, -1)[0]),
                r.gather(h, lambda a: np.split(a, 2, -1)[1]),
            )
            h = r.dense(f"{block}.mlp.weights_out", r.multiply(r.activation("swish", gate), value))
        else:
            h = r.dense(f"{block}.{down}", r.activation(config["hidden_act"], r.dense(f"{block}.{up}", h)))
        x = r.add(x, r.scale(f"{block}.layer_scale2.lambda1", h))
    x = r.norm(f"{root}layernorm", x, eps)
    if not config["num_labels"]:
        return x
    features = r.gather(x, lambda a: a[:, 0])
    if not is_vit:
        patches = r.gather(x, lambda a: a[:, 1:])
        features = r.join(features, r.layer(layers.global_average_pool, {"channels_last": True}, x=patches))
    return r.dense("classifier", features)


def _tokens(r: Recorder, name: str, config: Options, image: Variable) -> Variable:
    patches = r.conv(f"{name}.patch_embeddings.projection", image, config["patch_size"])
    batch, width, rows, columns = patches.value.shape
    positions = r.weights[f"{name}.position_embeddings"]
    if config["model_type"] == "dinov2":
        side = round((positions.value.shape[1] - 1) ** 0.5)
        matrix = np.kron(_resampling(side, rows), _resampling(side, columns))
        grid = r.linear(r.gather(positions, lambda a: a[:, 1:]), lambda a: matrix @ a, lambda dy: matrix.T @ dy)
        positions = r.join(r.gather(positions, lambda a: a[:, :1]), grid)
    tokens = r.join(
        r.gather(r.weights[f"{name}.cls_token"], lambda a: a.repeat(batch, 0)),
        r.gather(patches, lambda a: a.reshape(batch, width, -1).mT),
    )
    return r.add(tokens, r.gather(positions, lambda a: a.repeat(batch, 0)))


def _resampling(old: int, new: int) -> Array:
    """Cubic convolution with a = −¾ between pixel centres, with the edge pixel repeated."""
    taps = np.arange(-2, old + 2)
    d = np.abs(((np.arange(new) + 0.5) * old / new - 0.5)[:, None] - taps)
    a = -0.75
    kernel = np.select([d <= 1, d < 2], [(a + 2) * d**3 - (a + 3) * d**2 + 1, a * (d**3 - 5 * d**2 + 8 * d - 4)])
    return np.asarray(kernel @ np.eye(old)[taps.clip(0, old - 1)])


_NETWORKS = {"convnext": _convnext, "vit": _transformer, "dinov2": _transformer}


def run(config: Options, weights: Arrays, image: Array, labels: Array | None = None) -> dict[str, Scaled]:
    """The output; with labels, also the loss and grad.NAME for each weight."""
    if config["model_type"] not in _NETWORKS:
        raise EmitError(f"{config['model_type']} has no NumPy reference; give its Architecture one, or use diff")
    recorder = Recorder(weights)
    output = _NETWORKS[config["model_type"]](recorder, config, Variable(image))
    results = {"logits" if config["num_labels"] else "last_hidden_state": scaled(output.value)}
    if labels is not None:
        loss = recorder.layer(layers.softmax_cross_entropy, {}, x=output, labels=Variable(labels))
        recorder.backward(loss)
        results["loss"] = Scaled(loss.value, max(float(loss.value), largest(output.value)))
        for name, weight in recorder.weights.items():
            # Softmax ignores a shift of all keys, so that bias has a true gradient of 0, and only noise to judge.
            size = weight.scale if name.endswith("key.bias") else largest(weight.gradient)
            results[f"grad.{name}"] = Scaled(weight.gradient, size)
    return results


def optimise(inputs: Arrays, gradients: Arrays, options: Options) -> dict[str, Array]:
    """The new weights and state, by the names of the old ones."""
    gradient = np.concatenate([each.ravel() for each in gradients.values()])
    rate, decay = inputs["learning_rate"], 0
    if options["optimizer"] == "sgd":
        direction = options["momentum"] * inputs["optimizer.velocity"] + gradient
        results = {"optimizer.velocity": direction}
    else:
        b1, b2, decay, step = (
            options["beta1"],
            options["beta2"],
            options["weight_decay"],
            inputs["optimizer.step"] + 1,
        )
        m = b1 * inputs["optimizer.m"] + (1 - b1) * gradient
        v = b2 * inputs["optimizer.v"] + (1 - b2) * gradient**2
        direction = m / (1 - b1**step) / (np.sqrt(v / (1 - b2**step)) + options["adam_eps"])
        results = {"optimizer.m": m, "optimizer.v": v, "optimizer.step": step}
    parts = np.split(direction, np.cumsum([each.size for each in gradients.values()])[:-1])
    for name, part in zip(gradients, parts, strict=True):
        results[name] = inputs[name] * (1 - rate * decay) - rate * part.reshape(inputs[name].shape)
    return results
