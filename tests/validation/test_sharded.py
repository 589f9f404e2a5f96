"""A module for several devices, against the same for one."""

import hand_sharded
import pytest
from support import sample, thorough

import emit


@pytest.mark.parametrize("devices", [2, thorough(8)])
@pytest.mark.parametrize("name", hand_sharded.RIGHT)
def test_a_block_split_by_hand_is_proved(name, devices):
    report = emit.equiv(*hand_sharded.RIGHT[name](devices))
    assert report, str(report)


@pytest.mark.parametrize("devices", [2, thorough(8)])
@pytest.mark.parametrize("name", hand_sharded.WRONG)
def test_a_fault_in_the_split_is_refuted(name, devices):
    report = emit.equiv(*hand_sharded.WRONG[name](devices))
    assert report.verdict == "refuted", str(report)


@pytest.mark.thorough
@pytest.mark.parametrize(("data", "tensor"), [(2, 1), (4, 1), (1, 2), (1, 4), (2, 2)])
@pytest.mark.parametrize("step", [{"step": "grad", "length": 3}, {"step": "decode"}], ids=["grad", "decode"])
def test_what_the_partitioner_makes_of_our_steps_is_proved(step, data, tensor):
    config = sample(
        "llama", num_hidden_layers=1, hidden_size=16, num_attention_heads=4, num_key_value_heads=4, intermediate_size=16
    )
    report = emit.equiv(emit.model(config, batch=4, **step, data_parallel=data, tensor_parallel=tensor), compiled=True)
    assert report, str(report)
