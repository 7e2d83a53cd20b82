"""The data versions: for each stage, a fingerprint of all that it holds for a source."""

from collections.abc import Collection

from noesis_assets.domain.hashing import digest
from noesis_assets.parsing.outline import FILE
from noesis_assets.resources.store.sql import equals, one_of, rows_of
from noesis_assets.stages.embedder_choice import model_to_write
from noesis_assets.stages.versions import chunker_version
from noesis_assets.stages.workspace import Workspace


def listed(workspace: Workspace, source: str) -> str:
    return workspace.store.manifest.fingerprint(["doc_id", "content_hash", "path"], rows_of(source))


def read(workspace: Workspace, source: str) -> str:
    columns = ["doc_id", "text_hash", "outline_hash", "mode", "path"]
    return workspace.store.documents.fingerprint(columns, rows_of(source))


def chunked(workspace: Workspace, source: str) -> str:
    """From what the chunks are made of, which is far fewer rows."""
    with_text = f"{rows_of(source)} AND text_hash != ''"
    texts = workspace.store.documents.fingerprint(["doc_id", "text_hash", "mode", "path"], with_text)
    return digest(chunker_version(workspace.settings), texts)


def embedded(workspace: Workspace, source: str) -> str:
    return digest(model_to_write(workspace), chunked(workspace, source))


def linked(workspace: Workspace, source: str) -> str:
    return workspace.store.symbols.fingerprint(
        ["fingerprint"], f"{rows_of(source)} AND {equals('kind', FILE)}"
    )


def summarized(levels: Collection[str], workspace: Workspace, source: str) -> str:
    at_levels = f"{rows_of(source)} AND {one_of('kind', levels)}"
    return workspace.store.summaries.fingerprint(["summary_id", "stale"], at_levels)


def summaries_embedded(workspace: Workspace, source: str) -> str:
    current = workspace.store.summaries.fingerprint(["summary_id"], f"{rows_of(source)} AND NOT stale")
    return digest(model_to_write(workspace), current)
