"""What `diff` found."""

from dataclasses import dataclass

from emit.verify.report import CheckReport

_MOST_SHOWN = 12


@dataclass(frozen=True)
class Culprit:
    """One op of the user's module."""

    op: str  # Such as "stablehlo.rsqrt".
    line: int
    name: str  # Of its result in the text, such as "%istd".
    type: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.name} = {self.op} : {self.type}"


@dataclass(frozen=True)
class DiffReport(CheckReport):
    """True if the back end passed. `culprit` lists the fewest ops that still fail."""

    culprit: tuple[Culprit, ...] = ()
    runs: int = 0  # Of the back end.
    reproducer: str | None = None

    def details(self) -> list[str]:
        lines = super().details()
        if self.culprit:
            subject = "This op fails by itself" if len(self.culprit) == 1 else "These ops fail together"
            lines.append(f"{subject} (found in {self.runs} runs of the back end):")
            lines += [f"  {each}" for each in self.culprit[:_MOST_SHOWN]]
            if len(self.culprit) > _MOST_SHOWN:
                lines.append(f"  and {len(self.culprit) - _MOST_SHOWN} more; --json has them all")
        return lines + ([f"The reproducer is in {self.reproducer}."] if self.reproducer else [])
