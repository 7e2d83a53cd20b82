"""A source's summaries beside what they should be."""

import json
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

from noesis_assets.config.settings import EXTRACTIVE
from noesis_assets.domain.batching import batches
from noesis_assets.domain.errors import ModelError
from noesis_assets.domain.hashing import digest
from noesis_assets.domain.progress import Advance
from noesis_assets.domain.spending import Spend
from noesis_assets.stages.llm_calls import LlmCalls
from noesis_assets.stages.summary_inputs import SummaryInputs
from noesis_assets.stages.summary_writer import write_all
from noesis_assets.stages.versions import summary_version
from noesis_assets.stages.workspace import Workspace
from noesis_assets.summaries.brief import Brief, Part
from noesis_assets.summaries.extractive import extract_summary
from noesis_assets.summaries.nodes import Node, Row
from noesis_assets.summaries.reads import ANALYSIS, OWN, Input
from noesis_assets.summaries.writing import Written, is_copy_of_input

_PAGE = 2000
_PAID_PAGE = 400  # a page is published when its last reply is in
_PAGE_CHARS = 20e6


class Change(NamedTuple):
    node: Node
    old: Row | None
    new: Row
    cost: Spend = Spend()
    error: ModelError | None = None


class SummaryPlan:
    """`rows` follows the changes that `changes` yields, whether or not the caller publishes them."""

    def __init__(self, workspace: Workspace, inputs: SummaryInputs) -> None:
        self.inputs = inputs
        self.rows = self.inputs.stored_rows()
        self._published = list(self.rows.values())
        self._source = inputs.source
        self._writer = inputs.writer
        self._max_chars = workspace.settings.llm.max_input_chars
        self._version = summary_version(workspace.settings, inputs.writer)

    @cached_property
    def published_replies(self) -> dict[str, str]:
        return replies_in(self._published)

    def drop_others(self, waves: list[list[Node]], levels: Collection[str] | None = None) -> set[str]:
        """Returns the ids of the rows at these levels, or at all, that have no node."""
        held = {node_id for node_id, row in self.rows.items() if levels is None or row["kind"] in levels}
        orphans = held - {node.node_id for wave in waves for node in wave} - self.inputs.settled
        for node_id in orphans:
            del self.rows[node_id]
        return orphans

    def changes(
        self,
        waves: list[list[Node]],
        calls: LlmCalls,
        trusting: bool = True,
        advance: Advance = lambda _: None,
    ) -> Iterator[list[Change]]:
        """Pages of the rows that differ. One that cannot be written yet is kept, and marked stale.

        Unless `trusting`, a row is written again even if its fingerprint says that it is current.
        """
        size = _PAID_PAGE if calls.may_pay else _PAGE
        for wave in waves:
            changes, due = [], []
            for node in wave:
                old = self.rows.get(node.node_id)
                if (
                    old
                    and trusting
                    and self._is_ready(node)
                    and old["fingerprint"] == self._fingerprint(node)
                ):
                    changes.append(Change(node, old, old | self._placement(node) | {"stale": False}))
                elif old and not self._is_ready(node):
                    changes.append(self._stale(node))
                else:
                    due.append(node)
            yield self._applied(changes)
            for page in batches(due, size, self.inputs.chars_behind, _PAGE_CHARS):
                yield self._applied(self._write(page, calls, advance))

    def _applied(self, changes: list[Change]) -> list[Change]:
        changes = [change for change in changes if change.new != change.old or change.error]
        self.rows |= {change.node.node_id: change.new for change in changes}
        return changes

    def _write(self, nodes: list[Node], calls: LlmCalls, advance: Advance) -> list[Change]:
        documents = cache(partial(self.inputs.documents_of, nodes))
        briefs = [Brief(node, self._parts(node), lambda n=node: documents()[n.doc_id]) for node in nodes]  # type: ignore[misc]
        changes, prompted = [], []
        for brief in briefs:
            node = brief.node
            if not self._is_ready(node):
                changes.append(self._stale(node, brief))
            elif written := self._for_free(brief):
                changes.append(Change(node, self.rows.get(node.node_id), self._row(node, written)))
            else:
                prompted.append(brief)
        for draft in write_all(prompted, calls, self._max_chars, advance):
            node = draft.brief.node
            written = Written(draft.text, self._writer, draft.replies | self._own_analysis(node))
            change = (
                Change(node, self.rows.get(node.node_id), self._row(node, written))
                if draft.text
                else self._stale(node, draft.brief)
            )
            changes.append(change._replace(cost=draft.cost, error=draft.error))
        advance(len(nodes) - len(prompted))
        return changes

    def _for_free(self, brief: Brief) -> Written | None:
        node = brief.node
        if is_copy_of_input(brief) and (only := self.rows.get(node.inputs[0].node_id)):
            return Written(only["text"], only["writer"], self._own_analysis(node))
        if self._writer == EXTRACTIVE or node.is_trivial:
            return Written(extract_summary(brief), EXTRACTIVE, {})
        return None

    def _own_analysis(self, node: Node) -> dict[str, str]:
        """A function's row carries these replies too, so that the public table alone can restore them."""
        return replies_in(self.rows[read.node_id] for read in node.inputs if read.role == OWN)

    def _stale(self, node: Node, brief: Brief | None = None) -> Change:
        """Until there is a first summary, an extractive one stands in."""
        old = self.rows.get(node.node_id)
        if old is None and brief:
            stand_in = Written("" if node.kind == ANALYSIS else extract_summary(brief), EXTRACTIVE, {})
            return Change(
                node, None, self._row(node, stand_in) | {"stale": True, "fingerprint": "", "inputs": "{}"}
            )
        return Change(node, old, (old or {}) | self._placement(node) | {"stale": True})

    def _is_ready(self, node: Node) -> bool:
        """An LLM is not paid to read what is about to change."""
        if self._writer == EXTRACTIVE:
            return True
        rows = (self.rows.get(read.node_id) for read in node.inputs if read.is_read)
        return all(row and not row["stale"] for row in rows)

    def _of_input(self, read: Input, column: str) -> str:
        row = self.rows.get(read.node_id)
        return row[column] if row and read.is_read else ""

    def _parts(self, node: Node) -> list[Part]:
        return sorted(Part(read.role, read.name, self._of_input(read, "text")) for read in node.inputs)

    def _marks(self, node: Node) -> list[tuple[str, str]]:
        return sorted(
            (f"{r.role} {r.node_id}", f"{r.name} {self._of_input(r, 'text_hash')}") for r in node.inputs
        )

    def _fingerprint(self, node: Node) -> str:
        own = node.symbol and (node.symbol["signature"], node.symbol["doc"], node.symbol["trivial"])
        return f"{self._version}:{digest(node.content, own, self._marks(node))}"

    def _placement(self, node: Node) -> Row:
        symbol = node.symbol or {}
        lines = {name: symbol.get(name) for name in ("start_line", "end_line")}
        return lines | {
            "source": self._source,
            "kind": node.kind,
            "name": node.name,
            "path": node.path,
            "doc_id": node.doc_id,
        }

    def _row(self, node: Node, written: Written) -> Row:
        return (
            self._placement(node)
            | content_columns(node.node_id, written)
            | {
                "stale": False,
                "fingerprint": self._fingerprint(node),
                "inputs": json.dumps({key: digest(mark)[:8] for key, mark in self._marks(node)}),
            }
        )


def replies_in(rows: Iterable[Row]) -> dict[str, str]:
    return {
        key: text
        for row in rows
        if row["replies"] != "{}"
        for key, text in json.loads(row["replies"]).items()
    }


def content_columns(node_id: str, written: Written) -> Row:
    text_hash = digest(written.text)
    return {
        "summary_id": digest(node_id, text_hash),  # so an unchanged text keeps its vector
        "node_id": node_id,
        "text": written.text,
        "text_hash": text_hash,
        "writer": written.writer,
        "replies": json.dumps(written.replies, ensure_ascii=False, sort_keys=True),
    }
