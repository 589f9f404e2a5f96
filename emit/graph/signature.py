"""A graph's arguments, and the ports of a module that is made from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import prod
from typing import Literal

from emit import parsers
from emit.errors import EmitError
from emit.ir.statements import Port
from emit.ir.value import Value

MAX_DEVICES = 2**16

Partition = Sequence[str | None]


@dataclass
class Argument:
    name: str
    role: Literal["input", "parameter", "state"]
    value: Value
    partition: tuple[str | None, ...]
    new_value: Value | None = None  # With one, the argument is donated and comes back under its own name.


def read_partition(name: str, partition: Partition, rank: int) -> tuple[str | None, ...]:
    axes = [axis for axis in partition if axis is not None] if isinstance(partition, list | tuple) else [0]
    if not all(isinstance(axis, str) for axis in axes) or len(set(axes)) < len(axes) or len(partition) > rank:
        raise EmitError(f'the partition of {name} needs a mesh axis or None for each axis, such as ("data", None)')
    return tuple(partition)


def read_mesh(mesh: Mapping[str, int] | None, arguments: Sequence[Argument]) -> dict[str, int]:
    """The size of each axis of the mesh. Without a mesh the module is for one device, whatever the partitions."""
    if not mesh:
        return {}
    if not isinstance(mesh, Mapping):
        raise EmitError(f'a mesh gives the devices along each of its axes, such as {{"data": 2}}, and is {mesh!r}')
    sizes = {str(axis): parsers.named(f"mesh axis {axis}", parsers.positive_integer, n) for axis, n in mesh.items()}
    if prod(sizes.values()) > MAX_DEVICES:
        raise EmitError(f"a mesh may have at most {MAX_DEVICES} devices")
    for argument in arguments:
        for axis, size in zip(argument.partition, argument.value.shape, strict=False):
            if axis is not None and axis not in sizes:
                raise EmitError(f"{argument.name} is split over {axis!r}, which is no axis of the mesh")
            if axis is not None and sizes[axis] > 1 and (isinstance(size, str) or size % sizes[axis]):
                raise EmitError(
                    f"{sizes[axis]} devices along {axis!r} do not divide the size {size} of {argument.name}"
                )
    return sizes


def ports(
    arguments: Sequence[Argument], results: Mapping[str, Value], like: Mapping[Value, Argument]
) -> tuple[list[Port], list[Port]]:
    """The arguments and results of the entry function. Updated arguments come last among the results.

    A result in `like`, such as a gradient, is split as that argument is.
    """
    taken = []
    given = [Port(name, y.node, partition=like[y].partition if y in like else ()) for name, y in results.items()]
    for argument in arguments:
        donated_to = None
        if argument.new_value is not None:
            if argument.name in results:
                raise EmitError(f"{argument.name} is returned as state already; give the result another name")
            donated_to = len(given)
            given.append(Port(argument.name, argument.new_value.node, partition=argument.partition))
        taken.append(Port(argument.name, argument.value.node, donated_to, argument.partition))
    return taken, given
