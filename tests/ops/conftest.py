"""Compiling takes nearly all the time of these tests, so they share it and do not ask for more than they need."""

import subprocess

import iree.runtime
import jax.extend.backend
import jaxlib.version
import pytest

import emit
from emit.backends.iree import Iree, _config
from emit.backends.pjrt import Pjrt
from emit.mlir import bindings
from emit.mlir.program import read_program
from emit.verify import expectations

# XLA simplifies and fuses as ever, and then makes machine code in its quickest way.
_QUICK_CODE = {"xla_backend_optimization_level": 0, "xla_cpu_parallel_codegen_split_count": 1}
if jaxlib.version.__version_info__ < (0, 11):  # Later ones may lack this older, quicker code generator.
    _QUICK_CODE["xla_cpu_use_fusion_emitters"] = False
_usual_options = jax.extend.backend.get_compile_options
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


def _quick_options(*arguments):
    options = _usual_options(*arguments)
    options.env_option_overrides = list(_QUICK_CODE.items())
    return options


@pytest.fixture
def variant(request, monkeypatch):
    """For a further size, type or back end of a formula that another test runs in full, as --thorough runs these.

    `check` runs the sets of inputs that it would on a large tensor, and PJRT's machine code is not optimised.
    """
    if not request.config.getoption("--thorough"):
        monkeypatch.setattr(expectations, "_BUDGET", 0)
        monkeypatch.setattr(jax.extend.backend, "get_compile_options", _quick_options)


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
