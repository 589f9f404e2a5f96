"""Each prover by itself. `prove_pair` chooses among them, so one's mistake could hide behind another's answer."""

from collections.abc import Mapping
from typing import Any
from unittest.mock import patch

import emit
from emit.layer.request import Request
from emit.ops.record import Domain
from emit.proof import prove
from emit.proof.indexed.modules import Proof
from emit.proof.limits import Clock, UndecidedError
from emit.proof.problem import Problem


def _indexed(
    subject: str, problem: Problem, request: Request | None, domains: Mapping[str, Domain], seconds: float
) -> emit.ProofReport:
    try:
        return Proof(problem, request, domains, Clock(seconds)).settle(subject)
    except UndecidedError as error:
        return emit.ProofReport(subject, "undecided", reason=str(error))


def by_indexed_sums(*modules: Any, **options: Any) -> emit.ProofReport:
    """As `prove_pair`, but it never refutes."""
    with patch.object(prove, "decide", _indexed):
        return prove.prove_pair(*modules, **options)
