"""What a stage reports about its work."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

CHANGES = ("added", "modified", "moved", "removed")
MODEL_COUNTS = ("embedded_texts", "embedded_tokens", "llm_calls", "llm_tokens")
_WORK = {*CHANGES, *MODEL_COUNTS, "read", "written", "reused", "documents_chunked", "documents_cleared"}
_WORK |= {"files_linked", "files_changed"}


@dataclass(frozen=True)
class Problem:
    """Something that is not in the index as its source has it. An empty `path` means the whole source."""

    source: str
    path: str
    reason: str
    behind: bool = True  # a later sync can mend it
    detail: str = ""  # a third party's words, which may quote a document

    @property
    def place(self) -> str:
        return ":".join(filter(None, [self.source, self.path]))

    @property
    def explanation(self) -> str:
        return f"{self.reason} ({self.detail})" if self.detail else self.reason


class Part(NamedTuple):
    """All of a source that the watcher has touched, with both ends of each move, and what that reached."""

    documents: frozenset[str] = frozenset()
    paths: frozenset[str] = frozenset()
    symbols: frozenset[str] = frozenset()  # those that went, and both ends of each edge that came or went

    def widened(
        self, documents: Iterable[str] = (), paths: Iterable[str] = (), symbols: Iterable[str] = ()
    ) -> Part:
        return Part(self.documents.union(documents), self.paths.union(paths), self.symbols.union(symbols))


@dataclass
class StageResult:
    version: str = ""  # a fingerprint of all that the stage holds for the source
    counts: Counter[str] = field(default_factory=Counter)
    cost_usd: float = 0.0
    problems: list[Problem] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)  # files and folders, by reason
    changes: list[tuple[str, str]] = field(default_factory=list)  # paths, with what happened to each
    listing: str = ""  # a fingerprint of the file stats that the manifest now reflects
    basis: str = ""  # a fingerprint of all else that calls for a new look at the source
    part: Part | None = None  # for watched paths, what to pass on
    added_ids: set[str] = field(default_factory=set)
    redone: set[str] = field(default_factory=set)  # the paths for which something was recomputed

    def absorb(self, earlier: StageResult) -> None:
        """Adds the work of an earlier pass. What describes the state stays as this pass found it."""
        self.counts.update({name: count for name, count in earlier.counts.items() if name in _WORK})
        if "unchanged" in self.counts:
            self.counts["unchanged"] = max(0, self.counts["unchanged"] - len(earlier.redone - self.redone))
        self.cost_usd += earlier.cost_usd
        self.redone |= earlier.redone


def merged(passes: Iterable[dict[str, StageResult]]) -> dict[str, StageResult]:
    """The work of several passes over a source, by stage."""
    total: dict[str, StageResult] = {}
    parts = []
    for results in passes:
        for stage, result in results.items():
            total.setdefault(stage, StageResult()).absorb(result)
        parts += [results["manifest"].part] if "manifest" in results else []
    if parts and all(parts):
        total["manifest"].part = Part(*(frozenset().union(*sets) for sets in zip(*parts, strict=True)))
    return total
