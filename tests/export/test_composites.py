import pytest

import emit


@pytest.mark.parametrize(
    ("op", "shape", "options", "is_wrapped"),
    [
        ("layer_norm", "2x4x3", {}, True),
        ("layer_norm", "2x4x3", {"axes": (1, 2)}, False),
        ("rms_norm", "2x4x3", {"axes": (-2, -1)}, False),
        ("group_norm", "2x4x3x3x3", {"groups": 2}, True),
        ("group_norm", "2x4x3x3x3x3", {"groups": 2}, False),
    ],
)
def test_only_what_tenstorrent_takes_is_wrapped(op, shape, options, is_wrapped, recwarn):
    text = emit.generate(op, shape, composites="tenstorrent", **options).text
    assert ("stablehlo.composite" in text) == is_wrapped
    assert ["plain StableHLO" in str(note.message) for note in recwarn] == ([] if is_wrapped else [True])
