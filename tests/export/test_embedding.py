"""`jax_function` under shard_map, and with results that have no gradient."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P
from support import assert_close

import emit

X = np.random.default_rng(0).standard_normal((4, 6), np.float32)
GAMMA = np.linspace(0.5, 2, 6, dtype=np.float32)


def plain_rms_norm(x, gamma):
    return x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + 1e-5) * gamma


def sharded(function, out_specs, **options):
    mesh = Mesh(np.array(jax.devices()[:2]), ("data",))
    return jax.shard_map(function, mesh=mesh, in_specs=(P("data"), P()), out_specs=out_specs, **options)


@pytest.mark.parametrize(("check_vma", "wrap"), [(True, jax.jit), (False, jax.jit), (True, lambda eager: eager)])
def test_under_shard_map_a_shared_weight_gets_the_whole_gradient(check_vma, wrap):
    def loss(function):
        return wrap(jax.value_and_grad(lambda x, gamma: (function(x, gamma) ** 3).sum(), (0, 1)))(X, GAMMA)

    got = loss(sharded(emit.jax_function("rms_norm"), P("data"), check_vma=check_vma))
    for pair in zip(jax.tree.leaves(got), jax.tree.leaves(loss(plain_rms_norm)), strict=True):
        assert_close(*pair, 1e-5)


def test_grad_and_vmap_inside_shard_map():
    def gradient(function):
        return jax.grad(lambda gamma, x: (jax.vmap(function, (0, None))(x, gamma) ** 3).sum())

    ours = gradient(emit.jax_function("rms_norm"))
    assert_close(jax.jit(sharded(lambda x, g: ours(g, x), P()))(X, GAMMA), gradient(plain_rms_norm)(GAMMA, X), 1e-5)


def test_wrong_out_specs_are_refused_as_for_jaxs_own_ops():
    for function in (plain_rms_norm, emit.jax_function("rms_norm")):
        with pytest.raises(ValueError, match="out_specs"):
            jax.eval_shape(sharded(function, P()), X, GAMMA)


def test_a_running_statistic_never_passes_back_a_silent_zero():
    norm = emit.jax_function("batch_norm", momentum=0.5)

    def loss(x, share):
        y, mean, _ = norm(x, GAMMA, GAMMA, jnp.zeros(6), jnp.ones(6))
        return (y**3).sum() + (0 if share is None else share * mean.sum())

    gradient = jax.jit(jax.grad(loss))
    assert_close(gradient(X, 0.0), gradient(X, None), 1e-6)
    assert np.isfinite(gradient(X, None)).all()
    assert np.isnan(gradient(X, 1.0)).all()


def test_jit_may_split_the_rows_of_a_fused_sum():
    x, gamma = np.random.default_rng(0).standard_normal((8, 197, 768), np.float32), np.ones(768, np.float32)
    norm = emit.jax_function("layer_norm", target="xla-cpu")
    gradient = jax.jit(jax.grad(lambda gamma, x: (norm(x, gamma, gamma) ** 3).sum()))
    assert "reducer(" in gradient.lower(gamma, x).as_text()  # On one device it stays fused.
    split = jax.device_put(x, jax.NamedSharding(Mesh(np.array(jax.devices()[:2]), ("data",)), P("data")))
    assert_close(gradient(gamma, split), gradient(gamma, x), 1e-5)
