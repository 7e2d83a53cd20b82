"""Reading what a source's summaries are written from."""

from collections.abc import Collection
from functools import cached_property

from noesis_assets.domain.errors import Overtaken
from noesis_assets.domain.paths import folders_above
from noesis_assets.domain.states import Mode
from noesis_assets.graph.graph import CALLS, CONTAINS, INHERITS, Edge
from noesis_assets.parsing.outline import FILE
from noesis_assets.resources.store import schemas
from noesis_assets.resources.store.sql import children_of, equals, one_of
from noesis_assets.stages.workspace import Workspace
from noesis_assets.summaries.brief import DOCUMENT_COLUMNS, Document
from noesis_assets.summaries.nodes import TREE_LEVELS, Node, Row, symbol_nodes, tree_nodes


class SummaryInputs:
    """Raises Overtaken where the documents have moved on from the graph, or from an earlier read."""

    def __init__(self, workspace: Workspace, source: str, analyses: bool, within: str = "true") -> None:
        self.settled: dict[str, Row] = {}  # the rows that are read as they are, by node
        self._store = workspace.store
        self._source = source
        self._here = equals("source", source)
        self._analyses = analyses
        wanted = f"{self._here} AND {equals('mode', Mode.RAG)} AND text_hash != '' AND {within}"
        columns = ["doc_id", "path", "text_hash", "outline_hash", "chars"]
        rows = self._store.documents.rows(columns, wanted) if workspace.settings.summaries.enabled else []
        self._documents = {row["doc_id"]: row for row in rows}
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
        found = self._store.edges.arrow(
            Edge._fields, f"{self._here} AND {one_of('kind', (CALLS, CONTAINS, INHERITS))}"
        )
        return symbol_nodes(
            self._symbols,
            map(Edge, *(column.to_pylist() for column in found.columns), strict=True),
            self._analyses,
        )

    def tree_waves(self) -> list[list[Node]]:
        return tree_nodes(self._source, list(self._documents.values()), self._symbols, self.settled.values())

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

    @cached_property
    def _symbols(self) -> list[Row]:
        code = {
            (row["doc_id"], row["path"], row["outline_hash"])
            for row in self._documents.values()
            if row["outline_hash"]
        }
        if not code:
            return []
        symbols = [
            row for row in self._store.symbols.rows(where=self._here) if row["doc_id"] in self._documents
        ]
        files = (row for row in symbols if row["kind"] == FILE and row["fingerprint"])
        linked = {(row["doc_id"], row["path"], row["outline_hash"]) for row in files}
        if code != linked or not {row["path"] for row in symbols} <= {path for _, path, _ in code}:
            raise Overtaken
        return symbols


class BranchInputs(SummaryInputs):
    """For a few paths that hold no code, and the folders above them. All other summaries count as current."""

    def __init__(self, workspace: Workspace, source: str, paths: Collection[str]) -> None:
        super().__init__(workspace, source, False, one_of("path", paths))
        folders = {folder for path in paths for folder in folders_above(path)}
        near = " OR ".join(f"({children_of(folder)})" for folder in folders) or "false"
        self._rows = self._store.summaries.rows(
            schemas.ANALYSES.names, f"{self._here} AND {one_of('kind', TREE_LEVELS)} AND ({near})"
        )
        self.settled = {
            row["node_id"]: row
            for row in self._rows
            if row["path"] not in (paths if row["doc_id"] else folders)
        }

    def stored_rows(self) -> dict[str, Row]:
        return {row["node_id"]: row for row in self._rows}
