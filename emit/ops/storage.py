"""How a large matrix is stored, for the ops that read one. `arrays/quantize.py` writes these forms."""

from emit import parsers
from emit.errors import EmitError
from emit.ir.types import Size
from emit.ops.record import Domain, Input
from emit.options import Option

FORMATS = ("f32", "bf16", "f16", "int8", "int4")
WEIGHTS = Option("weights", parsers.one_of("weights", FORMATS), "f32", "how it is stored: f32, bf16, f16, int8 or int4")
GROUP = 32  # So many int4 weights of a row share a scale.


def storage(outputs: Size, inputs: Size, weights: str, name: str = "weight") -> list[Input]:
    """The arguments that hold a matrix: itself, and then any scales. "f32" stands for the module's own dtype.

    int8 has a scale for each row. int4 has one for each group, and fills up a row's last group.
    Byte j of a group holds weight j in its low half and weight j + 16 in its high half, each plus 8.
    """
    if weights == "int8":
        return [Input(name, (outputs, inputs), dtype="i8"), Input(f"{name}_scale", (outputs,), False, "f32")]
    if weights == "int4":
        if not isinstance(inputs, int) or not isinstance(outputs, int):
            raise EmitError(f"an int4 {name} needs static sizes")
        groups = -(-inputs // GROUP)
        packed = Input(name, (outputs, groups * GROUP // 2), dtype="ui8", domain=Domain.index(256))
        return [packed, Input(f"{name}_scale", (outputs, groups), False, "bf16")]
    return [Input(name, (outputs, inputs), dtype=None if weights == "f32" else weights)]
