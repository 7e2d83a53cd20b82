"""What was recomputed for a document and because of it, with the chain of causes and the cost."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime

from noesis_assets.resources.store.sql import equals, one_of
from noesis_assets.resources.store.store import Store
from noesis_assets.resources.store.table import Row
from noesis_assets.retrieval.catalog import locate


@dataclass
class Recomputed:
    kind: str
    name: str
    path: str
    time: datetime
    cause: str
    llm_calls: int
    tokens: int
    usd: float
    led_to: list[Recomputed] = field(default_factory=list)

    @property
    def description(self) -> str:
        subject = self.name or self.path
        label = subject if self.kind == "file" else " of ".join(filter(None, (self.kind, subject)))
        return f"{label}: {self.cause}"


def why(store: Store, reference: str) -> tuple[Row, list[Recomputed]]:
    """The document, and trees from each first cause. They reach back to the file's last change."""
    document = locate(reference, [store.manifest, store.departed])
    doc_id, here = document["doc_id"], equals("source", document["source"])
    own = store.journal.rows(where=equals("doc_id", doc_id))
    since = max((row["time"] for row in own if row["item"] == doc_id), default=None)
    history = _History(store, here)
    shown = {_key(row): row for row in own if since is None or row["time"] >= since}
    shown |= history.effects_of(list(shown.values()))
    nodes = {key: _recomputed(row) for key, row in shown.items()}
    roots, waiting = [], list(shown.values())
    while waiting:
        history.load({row["after"] for row in waiting})
        rows, waiting = waiting, []
        for row in rows:
            if not (cause := history.cause_of(row)):
                roots.append(nodes[_key(row)])
                continue
            if _key(cause) not in nodes:
                nodes[_key(cause)] = _recomputed(cause)
                waiting.append(cause)
            nodes[_key(cause)].led_to.append(nodes[_key(row)])
    for node in nodes.values():
        node.led_to.sort(key=lambda effect: effect.time)
    return document, sorted(roots, key=lambda root: root.time)


def chains_of(roots: list[Recomputed]) -> Iterator[list[Recomputed]]:
    """Each item, after its causes from the first one on."""
    waiting = [[root] for root in reversed(roots)]
    while waiting:
        yield (chain := waiting.pop())
        waiting += ([*chain, effect] for effect in reversed(chain[-1].led_to))


class _History:
    def __init__(self, store: Store, here: str) -> None:
        self._journal = store.journal
        self._here = here
        self._by_item: dict[str, list[Row]] = defaultdict(list)

    def load(self, items: set[str]) -> None:
        if missing := items - self._by_item.keys():
            for row in self._journal.rows(where=f"{self._here} AND {one_of('item', missing)}"):
                self._by_item[row["item"]].append(row)

    def cause_of(self, row: Row) -> Row | None:
        """The last time that its trigger was redone before it."""
        earlier = (found for found in self._by_item.get(row["after"], ()) if found["time"] < row["time"])
        return max(earlier, key=lambda found: found["time"], default=None)

    def effects_of(self, rows: list[Row]) -> dict[tuple[str, datetime], Row]:
        known = set(map(_key, rows))
        effects: dict[tuple[str, datetime], Row] = {}
        while rows:
            items = {row["item"] for row in rows}
            self.load(items)
            later = self._journal.rows(where=f"{self._here} AND {one_of('after', items)}")
            rows = [
                r
                for r in later
                if _key(r) not in known and (cause := self.cause_of(r)) and _key(cause) in known
            ]
            effects |= {_key(row): row for row in rows}
            known.update(effects)
        return effects


def _key(row: Row) -> tuple[str, datetime]:
    return row["item"], row["time"]


def _recomputed(row: Row) -> Recomputed:
    return Recomputed(
        *(row[name] for name in ("kind", "name", "path", "time", "cause", "llm_calls", "tokens", "usd"))
    )
