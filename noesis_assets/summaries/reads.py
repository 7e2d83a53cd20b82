"""Which symbols' summaries read which others."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from noesis_assets.graph.graph import CALLS, CONTAINS, INHERITS
from noesis_assets.parsing.outline import CLASS, FUNCTION, NAMESPACE

ANALYSIS = "analysis"
OWN, CALLER, CALLEE, HUB, BASE, MEMBER = "own analysis", "caller", "callee", "common callee", "base", "member"
MOST_CALLERS = 20

Mask = NDArray[np.bool_]  # over the symbols
Pairs = NDArray[np.int64]  # two rows of places among the symbols


class Input(NamedTuple):
    role: str
    name: str
    node_id: str

    @property
    def is_read(self) -> bool:
        """A function with very many callers is only named."""
        return self.role != HUB


def analysis_id(symbol_id: str) -> str:
    return f"{symbol_id}/{ANALYSIS}"


class Reads:
    """In arrays, since it takes all of a source's edges to find the few summaries that an edit reaches."""

    COLUMNS = ("symbol_id", "kind", "name", "trivial")

    def __init__(self, symbols: pa.Table, edges: pa.Table) -> None:
        """An edge counts if both its ends are among the `symbols`, which hold no file."""
        self._ids, self._names = symbols["symbol_id"].combine_chunks(), symbols["name"]
        is_function, is_class, is_namespace = (_are(symbols, kind) for kind in (FUNCTION, CLASS, NAMESPACE))
        is_trivial = np.asarray(symbols["trivial"].is_valid(), bool)
        calls, contains, inherits = self._pairs(edges, CALLS, CONTAINS, INHERITS)
        self._calls = caller, callee = calls = calls[:, is_function[calls].all(axis=0)]
        to_hub = self._has_many(callee)[callee]
        outer, inner = contains
        self._by_role = {  # the reader first
            CALLEE: calls[:, ~is_trivial[caller] & ~to_hub],
            HUB: calls[:, ~is_trivial[caller] & to_hub],
            CALLER: calls[::-1, ~is_trivial[callee] & ~to_hub],
            BASE: inherits,
            MEMBER: contains[:, is_namespace[outer] | (is_class[outer] & is_function[inner])],
        }

    def inputs_of(self, readers: Collection[str]) -> Iterator[tuple[str, Input]]:
        """With the id of each one's reader."""
        wanted = self._among(readers)
        for role, pairs in self._by_role.items():
            ends = pairs[:, wanted[pairs[0]]]
            columns = (column.take(end).to_pylist() for end in ends for column in (self._ids, self._names))
            for reader, its_name, read, name in zip(*columns, strict=True):
                shown = name.removeprefix(its_name).lstrip(":.") if role == MEMBER else name
                yield reader, Input(role, shown, read if role in (BASE, MEMBER) else analysis_id(read))

    def reached_from(self, symbol_ids: Collection[str]) -> set[str]:
        """The symbols whose summaries may change with these, which include both ends of each changed edge."""
        changed, (caller, callee) = self._among(symbol_ids), self._calls
        stays_a_hub = self._has_many(callee[~changed[caller]])
        reached = (
            changed | self._readers(changed, CALLER, CALLEE) | self._readers(changed & ~stays_a_hub, HUB)
        )
        new = reached
        while (new := self._readers(new, BASE, MEMBER) & ~reached).any():
            reached |= new
        return set(self._ids.filter(reached).to_pylist())

    def _pairs(self, edges: pa.Table, *kinds: str) -> Iterator[Pairs]:
        """For each kind, its edges once each."""
        origin, target = (
            np.asarray(pc.index_in(edges[end], self._ids).fill_null(-1), np.int64)
            for end in ("from_id", "to_id")
        )
        joins_two = (origin >= 0) & (target >= 0) & (origin != target)
        for kind in kinds:
            packed = np.unique((origin << 32 | target)[joins_two & _are(edges, kind)])
            yield np.array(np.divmod(packed, 1 << 32))

    def _among(self, symbol_ids: Collection[str]) -> Mask:
        return np.asarray(pc.is_in(self._ids, pa.array(symbol_ids, pa.string())), bool)

    def _has_many(self, callees: NDArray[np.int64]) -> Mask:
        return np.bincount(callees, minlength=len(self._ids)) > MOST_CALLERS

    def _readers(self, read: Mask, *roles: str) -> Mask:
        found = np.zeros_like(read)
        for readers, others in map(self._by_role.__getitem__, roles):
            found[readers[read[others]]] = True
        return found


def _are(table: pa.Table, kind: str) -> Mask:
    return np.asarray(pc.equal(table["kind"], kind), bool)
