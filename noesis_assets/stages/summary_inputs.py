"""Reading what a source's summaries are written from: all of it, or what an edit reaches."""

from collections.abc import Collection
from functools import cached_property

import pyarrow as pa
import pyarrow.compute as pc

from noesis_assets.config.settings import EXTRACTIVE
from noesis_assets.domain.errors import Overtaken
from noesis_assets.domain.paths import folders_above
from noesis_assets.domain.results import Part
from noesis_assets.domain.states import Mode
from noesis_assets.graph.graph import CALLS, CONTAINS, INHERITS, Edge
from noesis_assets.parsing.outline import FILE
from noesis_assets.resources.store import schemas
from noesis_assets.resources.store.sql import children_of, equals, one_of
from noesis_assets.stages.graph_plan import IS_CODE, IS_FILE
from noesis_assets.stages.workspace import Workspace
from noesis_assets.summaries.brief import DOCUMENT_COLUMNS, Document
from noesis_assets.summaries.nodes import TREE_LEVELS, Node, Row, symbol_nodes, tree_nodes
from noesis_assets.summaries.reads import Reads, analysis_id

_SYMBOL_COLUMNS = [name for name in schemas.SYMBOLS.names if name not in ("declarations", "declared_in")]


class SummaryInputs:
    """Raises Overtaken where the documents have moved on from the graph, or from an earlier read."""

    def __init__(self, workspace: Workspace, source: str, writer: str) -> None:
        self.settled: set[str] = set()  # the ids of the rows that are read as they are
        self.source = source
        self.writer = writer
        self._store = workspace.store
        self._here = here = equals("source", source)
        self._analyses = writer != EXTRACTIVE
        self._within = "true"  # the documents that get nodes
        is_on = workspace.settings.summaries.enabled
        self._summarized = f"{here} AND {equals('mode', Mode.RAG)} AND text_hash != ''" if is_on else "false"
        self._counted: str | None = None

    def stored_rows(self) -> dict[str, Row]:
        """By node."""
        tables = self._store.summaries, self._store.analyses
        return {
            row["node_id"]: row for table in tables for row in table.rows(schemas.ANALYSES.names, self._here)
        }

    def symbol_waves(self) -> list[list[Node]]:
        if not self._symbols:
            return []
        table = pa.Table.from_pylist(self._symbols, pa.schema(map(schemas.SYMBOLS.field, Reads.COLUMNS)))
        return symbol_nodes(
            self._symbols, self._reads(table.filter(pc.field("kind") != FILE)), self._analyses
        )

    def tree_waves(self) -> list[list[Node]]:
        return tree_nodes(self.source, list(self._documents.values()), self._symbols)

    def chars_behind(self, node: Node) -> int:
        """How much more text this node has to load than the one before it."""
        counted, self._counted = self._counted, node.doc_id
        return self._documents[node.doc_id]["chars"] if node.content and node.doc_id != counted else 0

    def documents_of(self, nodes: list[Node]) -> dict[str, Document]:
        contents = {node.doc_id: node.content for node in nodes if node.content}
        rows = list(self._store.documents.get(contents, DOCUMENT_COLUMNS))
        if contents != {row["doc_id"]: row["outline_hash"] or row["text_hash"] for row in rows}:
            raise Overtaken
        return {row["doc_id"]: Document(row) for row in rows}

    def _reads(self, symbols: pa.Table) -> Reads:
        kinds = one_of("kind", (CALLS, CONTAINS, INHERITS))
        return Reads(symbols, self._store.edges.arrow(Edge._fields, f"{self._here} AND {kinds}"))

    @cached_property
    def _documents(self) -> dict[str, Row]:
        columns = ["doc_id", "path", "text_hash", "outline_hash", "chars"]
        rows = self._store.documents.rows(columns, f"{self._summarized} AND {self._within}")
        return {row["doc_id"]: row for row in rows}

    @cached_property
    def _symbols(self) -> list[Row]:
        code = {
            (row["doc_id"], row["path"], row["outline_hash"])
            for row in self._documents.values()
            if row["outline_hash"]
        }
        if not code:
            return []
        stored = self._store.symbols.rows(_SYMBOL_COLUMNS, f"{self._here} AND {self._within}")
        symbols = [row for row in stored if row["doc_id"] in self._documents]
        files = (row for row in symbols if row["kind"] == FILE and row["fingerprint"])
        linked = {(row["doc_id"], row["path"], row["outline_hash"]) for row in files}
        if code != linked or not {row["path"] for row in symbols} <= {path for _, path, _ in code}:
            raise Overtaken
        return symbols


class NeighbourInputs(SummaryInputs):
    """For the symbols that an edit reaches. All other summaries count as current."""

    def __init__(self, workspace: Workspace, source: str, writer: str, part: Part) -> None:
        super().__init__(workspace, source, writer)
        store = self._store
        code = store.documents.arrow(["doc_id"], f"{self._summarized} AND {IS_CODE}")["doc_id"]
        symbols = store.symbols.arrow([*Reads.COLUMNS, "doc_id", "path"], f"{self._here} AND NOT {IS_FILE}")
        changed = part.symbols.union(_among(symbols, "path", part.paths)["symbol_id"].to_pylist())
        self._all_reads = self._reads(symbols.filter(pc.is_in(symbols["doc_id"], code.combine_chunks())))
        self._reached = self._all_reads.reached_from(changed)
        self._within = one_of(
            "doc_id", _among(symbols, "symbol_id", self._reached)["doc_id"].unique().to_pylist()
        )
        self._own = {node_id for s in changed | self._reached for node_id in (s, analysis_id(s))}
        inputs = self._all_reads.inputs_of(self._reached)
        self.settled = {read.node_id for _, read in inputs if read.is_read} - self._own

    def stored_rows(self) -> dict[str, Row]:
        wanted, tables = self._own | self.settled, (self._store.summaries, self._store.analyses)
        found = (table.get(wanted, schemas.ANALYSES.names, by="node_id") for table in tables)
        return {row["node_id"]: row for rows in found for row in rows}

    def symbol_waves(self) -> list[list[Node]]:
        waves = symbol_nodes(self._symbols, self._all_reads, self._analyses, self._reached)
        if not self._reached <= {node.node_id for wave in waves for node in wave}:
            raise Overtaken
        return waves


class BranchInputs(SummaryInputs):
    """For a few files, and the folders above them. All other summaries count as current."""

    def __init__(self, workspace: Workspace, source: str, writer: str, paths: Collection[str]) -> None:
        super().__init__(workspace, source, writer)
        self._within = one_of("path", paths)
        folders = {folder for path in paths for folder in folders_above(path)}
        near = " OR ".join(f"({children_of(folder)})" for folder in folders) or "false"
        where = f"{self._here} AND ({self._within} OR ({one_of('kind', TREE_LEVELS)} AND ({near})))"
        self._rows = self._store.summaries.rows(schemas.ANALYSES.names, where)
        self._siblings = [
            row for row in self._rows if row["path"] not in (paths if row["doc_id"] else folders)
        ]
        self.settled = {row["node_id"] for row in self._siblings}

    def stored_rows(self) -> dict[str, Row]:
        return {row["node_id"]: row for row in self._rows}

    def tree_waves(self) -> list[list[Node]]:
        return tree_nodes(self.source, list(self._documents.values()), self._symbols, self._siblings)


def _among(table: pa.Table, column: str, values: Collection[str]) -> pa.Table:
    return table.filter(pc.is_in(table[column], pa.array(values, pa.string())))
