"""Known values of a language model's ops, attention apart."""

import numpy as np
import pytest
from support import assert_close, run_op

import emit
from emit.arrays.quantize import restored_matrix, stored_matrix
from emit.arrays.types import stored_as

pytestmark = pytest.mark.usefixtures("variant")
INF, NAN = np.inf, np.nan
same = np.testing.assert_array_equal


@pytest.mark.parametrize("weights", ["f32", "bf16", "int8", "int4"])
def test_an_id_that_is_no_row_gives_nan(weights):
    table = stored_matrix(np.float32([[10], [20], [30]]), weights)
    y = emit.run(emit.generate("embedding", "3x1", ids=3, weights=weights), [*table, np.int32([1, -1, 3])])["y"]
    np.testing.assert_allclose(y, [[20], [NAN], [NAN]], rtol=2.0**-8 if weights == "int4" else 1e-6)


@pytest.mark.parametrize(
    ("ids", "padding_index", "dtable"),
    [
        ([1, 1, 2, 1], None, [0, 11, 4]),
        ([1, 1, 2, 1], -1, [0, 11, 0]),
        ([1, 1, 3, 1], None, [NAN] * 3),
        ([1, 1, 3, 1], 0, [0, NAN, NAN]),
    ],
)
def test_repeated_ids_add_up(ids, padding_index, dtable):
    inputs = {"table": np.float32([[10], [20], [30]]), "ids": np.int32(ids), "dy": np.float32([[1], [2], [4], [8]])}
    same(run_op("embedding", inputs, ids=4, padding_index=padding_index)["dtable"].ravel(), dtable)


def test_swiglu_has_its_limits_at_an_infinite_gate():
    inputs = {"gate": np.float32([-INF, INF, 0]), "up": np.float32([2, 2, 2]), "dy": np.float32([1, 1, 1])}
    same(list(run_op("swiglu", inputs).values()), [[0, INF, 0], [0, 2, 1], [0, INF, 0]])


def test_log_softmax_of_infinite_and_distant_logits():
    x = np.float32([[-INF, -INF], [INF, 0], [INF, INF], [0, -1e4]])
    results = run_op("log_softmax", {"x": x, "dy": np.float32([[1, 2]] * 4)})
    np.testing.assert_allclose(results["y"], [[-INF, -INF], [0, -INF], [-np.log(2)] * 2, [0, -1e4]], rtol=1e-6)
    same(results["dx"], [[0, 0], [-2, 2], [-0.5, 0.5], [-2, 2]])


def test_argmax_takes_the_first_tie_and_counts_nan_as_largest():
    x = np.float32([[1, 5, 5], [-INF] * 3, [INF, NAN, NAN], [-0.0, 0, -1]])
    same(run_op("argmax", {"x": x}, direction="forward")["y"], [1, 0, 1, 0])


@pytest.mark.parametrize(
    ("labels", "loss", "first"), [([0, -100], np.log(2), [-0.375, 0.375]), ([-100, -100], 0, [0, 0])]
)
def test_an_ignored_row_has_no_effect_even_if_it_is_nan(labels, loss, first):
    inputs = {"x": np.float32([[0, 0], [NAN, INF]]), "labels": np.int32(labels), "dy": np.float32(1)}
    results = run_op("softmax_cross_entropy", inputs, ignore_index=-100, label_smoothing=0.25)
    assert_close(results["y"], loss, 1e-6)
    same(results["dx"], [first, [0, 0]])


@pytest.mark.parametrize("weights", ["int8", "int4"])
def test_a_row_of_zeros_is_stored_as_zeros(weights):
    stored = stored_matrix(np.float32([[0, 0], [127, -127]]), weights)
    same(restored_matrix(stored, weights, 2)[0], [0, 0])
    module = emit.generate("dense", "1x2", features=2, bias=False, weights=weights)
    assert emit.run(module, [stored_as([[1, 2]], "f32"), *stored])["y"][0, 0] == 0


@pytest.mark.parametrize(
    ("weights", "rows", "spelling"),
    [("f32", 1, "vector"), ("int8", 4, "vector"), ("int4", 1, "vector"), ("int4", 2, "late"), ("f16", 1, "late")],
)
def test_few_rows_against_more_outputs_than_one_block(weights, rows, spelling):
    case = {"shape": (rows, 70), "features": 130, "weights": weights, "spelling": spelling}
    report = emit.check("dense", **case, direction="forward", kinds="ordinary")
    assert report, str(report)


@pytest.mark.parametrize(("shape", "ids", "row"), [("3x2", "2", 1), ("30522x768", "8x128", 0), ("V,D", "B,T", -1)])
def test_a_padding_row_is_proved_to_get_no_gradient(shape, ids, row):
    report = emit.prove("embedding", shape, ids=ids, padding_index=row)
    assert report, str(report)
    assert f"Row {row} of table is held constant" in str(report)


@pytest.mark.parametrize(("shape", "ids", "verdict"), [("3x2", "2", "refuted"), ("500x64", "4x8", "undecided")])
@pytest.mark.parametrize(("written", "claimed"), [(None, 1), (1, None), (2, 1)])
def test_another_padding_row_is_not_proved(shape, ids, verdict, written, claimed):
    pair = (
        emit.generate("embedding", shape, ids=ids, padding_index=written, direction=way)
        for way in ("forward", "backward")
    )
    assert emit.prove_pair(*pair, "embedding", ids=ids, padding_index=claimed).verdict in (verdict, "refuted")
