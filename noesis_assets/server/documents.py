"""The routes under /documents. A document is named by its id, never by a path."""

from typing import Annotated

from fastapi import APIRouter, Query

from noesis_assets.domain.errors import Conflict, NotFound
from noesis_assets.domain.paths import is_url
from noesis_assets.resources.store.sql import equals
from noesis_assets.resources.store.table import Row
from noesis_assets.retrieval.catalog import METADATA, chunks_of_document, excerpt, page_of_documents
from noesis_assets.retrieval.why import chains_of, why
from noesis_assets.server.backend import Access, Accessed
from noesis_assets.server.bodies import Decision, DocumentEdit, DocumentQuery, Offset, Paged
from noesis_assets.server.replies import Chunk, Document, DocumentList, DocumentText, Reasons, Step
from noesis_assets.stages.audit import Event, record
from noesis_assets.stages.edits import Edit, edit_document
from noesis_assets.upkeep.forget import forget
from noesis_assets.web.changes import Change, change_of, decide
from noesis_assets.web.pages import remove_pages
from noesis_assets.web.source import listed_web_source
from noesis_assets.web.views import page_views

router = APIRouter(prefix="/documents", tags=["Documents"])

_MOST_STEPS = 500


@router.get("")
def list_documents(asked: Annotated[DocumentQuery, Query()], access: Accessed) -> DocumentList:
    total, rows = page_of_documents(
        access.workspace, asked.filters, asked.q, asked.state, asked.offset, asked.limit
    )
    return DocumentList(total=total, documents=[Document(**row) for row in rows])


@router.get("/{doc_id}")
def read_document(
    doc_id: str,
    access: Accessed,
    first_line: Annotated[Offset, Query(ge=1)] = 1,
    start: Offset = 0,
    end: Offset | None = None,
) -> DocumentText:
    """Its metadata and its text, or the characters from `start` up to `end`, counted from `first_line`."""
    row, workspace = _find(access, doc_id, "text"), access.workspace
    pages = page_views(workspace, equals("url", row["path"])) if is_url(row["path"]) else []
    chunks = workspace.store.chunks.count(equals("doc_id", doc_id))
    part = excerpt(row["text"], first_line, start, end)
    return DocumentText(**row | part._asdict(), chunks=chunks, page=next(iter(pages), None))


@router.get("/{doc_id}/chunks")
def read_chunks(doc_id: str, asked: Annotated[Paged, Query()], access: Accessed) -> list[Chunk]:
    _find(access, doc_id)
    return [Chunk(**row) for row in chunks_of_document(access.workspace, doc_id, asked.offset, asked.limit)]


@router.get("/{doc_id}/why")
def read_reasons(doc_id: str, access: Accessed) -> Reasons:
    """What was recomputed since it last changed, why, and in which Dagster run."""
    from noesis_assets.orchestration.history import History
    from noesis_assets.orchestration.instance import open_instance

    source, workspace = _find(access, doc_id)["source"], access.workspace
    chains = list(chains_of(why(workspace.store, doc_id)[1]))
    run_id = None
    if chains:
        with open_instance(workspace.home) as instance:
            latest = max(chain[-1].time for chain in chains if len(chain) == 1)
            run_id = History(instance, workspace, source).run_that_did(latest)
    return Reasons(
        total=len(chains),
        steps=[Step(**vars(chain[-1]), depth=len(chain) - 1) for chain in chains[:_MOST_STEPS]],
        run_url=run_id and f"{access.backend.dagster_url}/runs/{run_id}",
    )


@router.patch("/{doc_id}")
def edit(doc_id: str, body: DocumentEdit, access: Accessed) -> Document:
    """Changes its tags, category, type or mode. A new mode is in force when this returns."""
    caller, coordinator = access.caller(body), access.backend.coordinator
    _find(access, doc_id)
    with coordinator.workspace(access.key.tenant) as workspace:
        changes = Edit(tuple(body.add_tags), tuple(body.remove_tags), body.category, body.doc_type, body.mode)
        edit_document(workspace, doc_id, changes, caller, coordinator.publish)
    return Document(**_find(access, doc_id))


@router.delete("/{doc_id}", status_code=204)
def remove(doc_id: str, access: Accessed, erase: bool = False) -> None:
    """Takes a page out of the index. With `erase`, does to any document what `noesis forget` does."""
    has_left = (
        erase
        and access.workspace.layout.exists()
        and list(access.workspace.store.departed.get([doc_id], ["path"]))
    )
    path, caller = (has_left[0] if has_left else _find(access, doc_id))["path"], access.caller().traced()
    if not (erase or is_url(path)):
        raise Conflict(
            "The next sync would bring this file back: delete it in its source, or pass erase=true."
        )
    with access.backend.coordinator.workspace(access.key.tenant) as workspace:
        if erase:
            forget(workspace, doc_id)
            record(workspace, caller, [Event("erased", path)])
        else:
            remove_pages(workspace, [path], caller)
            access.backend.coordinator.publish(workspace, listed_web_source(workspace), caller)


@router.get("/{doc_id}/change")
def read_change(doc_id: str, access: Accessed) -> Change:
    """A page's pending change, as a unified diff."""
    with access.backend.coordinator.workspace(access.key.tenant) as workspace:
        return change_of(workspace, _find(access, doc_id)["path"])


@router.post("/{doc_id}/approve")
def approve_change(doc_id: str, access: Accessed, body: Decision | None = None) -> Document:
    """The new text is searchable when this returns."""
    return _decide(access, doc_id, body, approve=True)


@router.post("/{doc_id}/reject")
def reject_change(doc_id: str, access: Accessed, body: Decision | None = None) -> Document:
    """Keeps the approved text. The same change is not offered again."""
    return _decide(access, doc_id, body, approve=False)


def _decide(access: Access, doc_id: str, body: Decision | None, approve: bool) -> Document:
    path, coordinator = _find(access, doc_id)["path"], access.backend.coordinator
    with coordinator.workspace(access.key.tenant) as workspace:
        caller = decide(workspace, path, approve, access.caller(body), body.content_hash if body else None)
        if approve:
            coordinator.publish(workspace, listed_web_source(workspace), caller)
    return Document(**_find(access, doc_id))


def _find(access: Access, doc_id: str, *more: str) -> Row:
    workspace = access.workspace
    rows: list[Row] = []
    if workspace.layout.exists():
        rows = workspace.store.documents.rows([*METADATA, *more], equals("doc_id", doc_id))
    if not rows:
        raise NotFound(f"There is no document with the id {doc_id[:40]}.")
    return rows[0]
