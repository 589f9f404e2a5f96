"""Covers every value of the dynamic sizes by a few cases. In each, a size is one number or lies in a range above 0."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import pairwise, product

from emit.proof.indexed import index as ix
from emit.proof.indexed.atoms import Guard
from emit.proof.indexed.claims import MismatchError
from emit.proof.indexed.index import Index
from emit.proof.indexed.inputs import NoValueError
from emit.proof.indexed.integers import LARGEST_SIZE
from emit.proof.indexed.lift import StoppedError
from emit.proof.indexed.tensor import DependsOnSizeError, SizesDifferError
from emit.proof.limits import UndecidedError

_MAX_SPLITS = 8  # In a row.


@dataclass(frozen=True)
class Sizes:
    ranges: Mapping[str, tuple[int, int]]  # Of the sizes that are free.
    tied: Mapping[str, tuple[int, str | None]] = field(default_factory=dict)  # A number, times a free size if named.
    splits: int = 0

    def __getitem__(self, size: int | str) -> Index:
        if not isinstance(size, str):
            return ix.whole(size)
        factor, free = self.tied.get(size, (1, size))
        return ix.whole(factor) if free is None else ix.size(free, *self.ranges[free]) * factor

    def tying(self, size: str, factor: int, other: str | None) -> "Sizes":
        tied = {name: (n * factor, other) if free == size else (n, free) for name, (n, free) in self.tied.items()}
        ranges = {name: each for name, each in self.ranges.items() if name != size}
        if other is not None and other not in ranges:
            ranges[other] = (1, LARGEST_SIZE // factor)
        return Sizes(ranges, {**tied, size: (factor, other)})

    def split(self, test: Guard) -> list["Sizes"]:
        """Exactly at the ends of a test of one size. Otherwise the least value of a size becomes a case of its own."""
        name = min(atom.label for atom in test.form.atoms)
        least, most = self.ranges[name]
        cuts = [test.low, test.high + 1] if test.form.lone else [least + 1]
        ends = sorted({least, most + 1, *(cut for cut in cuts if least < cut <= most)})
        spans = pairwise(ends)
        return [Sizes({**self.ranges, name: (low, end - 1)}, self.tied, self.splits + 1) for low, end in spans]

    def __str__(self) -> str:
        def words(name: str, least: int, most: int) -> str:
            return (
                f"{name} = {least}"
                if least == most
                else f"{name} ≥ {least}"
                if most > 2**24
                else f"{least} ≤ {name} ≤ {most}"
            )

        return ", ".join(words(name, *span) for name, span in self.ranges.items())


def positive(names: Iterable[str]) -> Sizes:
    return Sizes(dict.fromkeys(names, (1, LARGEST_SIZE)))


def tied_by(sizes: Sizes, run: Callable[[Sizes], object]) -> Sizes:
    """With the sizes made equal that `run`, a forward, needs to be equal."""
    while True:
        try:
            run(sizes)
        except StoppedError as error:
            pair = error.cause.sizes if isinstance(error.cause, SizesDifferError) else ()
            order = list(sizes.ranges)
            free = sorted((each for each in pair if each.lone), key=lambda each: -order.index(each.atoms[0].label))
            other = next((each for each in pair if free and each != free[0]), None)
            if other is not None and len(other.terms) == 1 and len(other.terms[0][0]) <= 1 and other.terms[0][1] > 0:
                label = other.atoms[0].label if other.atoms else None
                if label != free[0].atoms[0].label:
                    sizes = sizes.tying(free[0].atoms[0].label, other.terms[0][1], label)
                    continue
        except NoValueError:
            pass
        return sizes


class FailedAtError(UndecidedError):
    def __init__(self, error: UndecidedError, sizes: Sizes) -> None:
        super().__init__(f"{error}, at {sizes}" if sizes.ranges else str(error))
        self.error, self.sizes = error, sizes


def cover(sizes: Sizes, attempt: Callable[[Sizes], None], is_exempt: Callable[[Sizes, UndecidedError], bool]) -> None:
    """Runs `attempt` on cases that hold every size from 0 up. One that fails ends the proof, unless it is exempt."""
    for zeros in product((False, True), repeat=len(sizes.ranges)):
        ranges = {
            name: (0, 0) if zero else span for (name, span), zero in zip(sizes.ranges.items(), zeros, strict=True)
        }
        pending = [replace(sizes, ranges=ranges)]
        while pending:
            try:
                attempt(case := pending.pop())
            except NoValueError:
                continue
            except UndecidedError as error:
                if (test := _test_of(error)) and case.splits < _MAX_SPLITS:
                    pending += case.split(test)[::-1]
                elif not is_exempt(case, error):
                    raise FailedAtError(error, case) from None


def _test_of(error: UndecidedError) -> Guard | None:
    """A test of the sizes that the failure depends on."""
    if isinstance(error, StoppedError) and isinstance(error.cause, DependsOnSizeError):
        return error.cause.test
    facts = error.case.known.values() if isinstance(error, MismatchError) else ()
    return next((fact for fact in facts if fact.form.is_size), None)
