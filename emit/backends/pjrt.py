"""Compiles and runs on any PJRT platform that JAX has installed."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import jax.extend.backend
import jax.extend.sharding
import numpy as np

from emit.arrays import memory
from emit.arrays.types import Array
from emit.errors import EmitError, UnsupportedError
from emit.mlir import bindings
from emit.mlir.program import Program


def client(platform: str) -> Any:
    try:
        return jax.extend.backend.get_backend(platform)
    except RuntimeError:
        installed = ", ".join(jax.extend.backend.backends())
        raise EmitError(f"no PJRT platform {platform!r} is installed; choose from {installed}") from None


def compile_module(module: Any, platform: str = "cpu") -> tuple[Any, list[Any]]:
    """The loaded executable of a static module, and its devices."""
    backend, count = client(platform), bindings.partitions(module)
    devices = (backend.devices() if count > 1 else backend.local_devices())[:count]
    if len(devices) < count:
        raise EmitError(
            f"the module is split over {count} devices, and {platform} has {len(devices)}; "
            f"for host devices set JAX_NUM_CPU_DEVICES={count} before JAX starts"
        )
    options = jax.extend.backend.get_compile_options(1, count, np.array([devices]))
    options.executable_build_options.use_spmd_partitioning = count > 1
    options.executable_build_options.use_shardy_partitioner = count > 1
    try:
        return backend.compile_and_load(str(module), devices, options), devices
    except jax.errors.JaxRuntimeError as error:
        raise UnsupportedError(f"PJRT cannot compile this module: {_first_line(error)}") from None


def prepare(program: Program, shapes: list[tuple[int, ...]], device: str) -> Callable[[Sequence[Array]], list[Array]]:
    executable, devices = compile_module(program.static(shapes), device)
    if device == "cpu":
        stats = executable.get_compiled_memory_stats()
        memory.require(len(devices) * (stats.temp_size_in_bytes + stats.output_size_in_bytes), "this module")

    def run(arrays: Sequence[Array]) -> list[Array]:
        try:
            with jax.enable_x64(True):  # Or device_put narrows f64 to f32.
                if len(devices) > 1:
                    return _run_sharded(executable, devices, arrays, program)
                return [np.asarray(y) for y in executable.execute(jax.device_put(list(arrays), devices[0]))]
        except jax.errors.JaxRuntimeError as error:
            raise UnsupportedError(f"PJRT cannot run this module: {_first_line(error)}") from None

    return run


def _run_sharded(executable: Any, devices: list[Any], arrays: Sequence[Array], program: Program) -> list[Array]:
    """Each process is given whole arrays, and places the parts that its own devices hold."""
    placed = [
        jax.make_array_from_callback(a.shape, jax.extend.sharding.GSPMDSharding(devices, layout), a.__getitem__)
        for a, layout in zip(arrays, executable.get_parameter_shardings(), strict=True)
    ]
    shards = executable.execute_sharded(placed).disassemble_into_single_device_arrays()
    return [
        np.asarray(
            jax.make_array_from_single_device_arrays(
                spec.shape, jax.extend.sharding.GSPMDSharding(devices, layout), parts
            )
        )
        for spec, layout, parts in zip(program.outputs, executable.get_output_shardings(), shards, strict=True)
    ]


def _first_line(error: Exception) -> str:
    return str(error).splitlines()[0][:300]
