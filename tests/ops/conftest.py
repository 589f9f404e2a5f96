"""Compiling takes nearly all the time of these tests, so they share it and do not ask for more than they need."""

import subprocess

import iree.runtime
import jax.extend.backend
import pytest

import emit
from emit.backends.iree import Iree, _config
from emit.backends.pjrt import Pjrt
from emit.mlir import bindings
from emit.mlir.program import read_program
from emit.verify import expectations

_compiled = {}


@pytest.fixture(autouse=True)
def _compile_each_text_once(monkeypatch):
    compile_afresh = Pjrt.compile

    def compile_once(backend, text):
        key = text, jax.extend.backend.get_compile_options
        if key not in _compiled:
            _compiled[key] = compile_afresh(backend, text)
        return _compiled[key]

    monkeypatch.setattr(Pjrt, "compile", compile_once)


@pytest.fixture(autouse=True)
def _optimise_all_but_variants(request):
    if "variant" not in request.fixturenames:
        request.getfixturevalue("optimised")


@pytest.fixture
def variant(request, monkeypatch):
    """For a further size, type or back end of a formula that another test runs in full, as --thorough runs these.

    `check` runs the sets of inputs that it would on a large tensor, and PJRT's machine code is not optimised.
    """
    if not request.config.getoption("--thorough"):
        monkeypatch.setattr(expectations, "_BUDGET", 0)


class BatchedIree(Iree):
    """IREE, with the modules of all these cases compiled in one run of its compiler."""

    # None of these changes the code that is made.
    _QUICK = ("--mlir-disable-threading", "--verify=false", "--iree-llvmcpu-debug-symbols=false")

    def __init__(self, cases):
        super().__init__()
        self._command += self._QUICK
        batch = bindings.parse(emit.combine(emit.generate(**case, symbol=f"f{i}") for i, case in enumerate(cases)))
        bindings.inline_composites(batch)
        binary = subprocess.run(self._command, input=str(batch).encode(), stdout=subprocess.PIPE, check=True).stdout
        context = iree.runtime.SystemContext(config=_config())
        loaded = iree.runtime.VmModule.copy_buffer(context.instance, binary)
        context.add_vm_module(loaded)
        self.unused = {
            str(read_program(emit.generate(**case)).parsed()): context.modules[loaded.name][f"f{i}"]
            for i, case in enumerate(cases)
        }

    def compile(self, text):
        return self.unused.pop(text) if text in self.unused else super().compile(text)


@pytest.fixture
def batched_iree():
    return BatchedIree
