"""What a sync did, over all its sources."""

from collections import Counter
from dataclasses import dataclass, field

from noesis_assets.domain.results import CHANGES, MODEL_COUNTS, Problem, StageResult

CHANGE_COUNTS = (*CHANGES, "unchanged")


@dataclass
class SyncReport:
    counts: Counter[str] = field(default_factory=Counter)
    cost_usd: float = 0.0
    problems: list[Problem] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    changes: list[tuple[str, str, str]] = field(default_factory=list)  # source, path, what happened
    unpriced: list[str] = field(default_factory=list)  # models whose calls `cost_usd` leaves out
    new_sources: list[str] = field(default_factory=list)

    @property
    def complete(self) -> bool:
        return not any(problem.behind for problem in self.problems)

    def add(self, source: str, results: dict[str, StageResult]) -> None:
        """Takes one source's results, by stage."""
        self.counts.update({name: results["manifest"].counts[name] for name in CHANGE_COUNTS})
        self.changes += sorted((source, *change) for change in results["manifest"].changes)
        for result in results.values():
            self.counts.update({name: result.counts[name] for name in MODEL_COUNTS})
            self.cost_usd += result.cost_usd
            self.left_out += result.left_out
            self.problems += sorted(set(result.problems), key=lambda problem: problem.path)
