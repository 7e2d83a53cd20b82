"""The routes that read across documents."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Query, Response
from fastapi.responses import JSONResponse, StreamingResponse

from noesis_assets.answers.answer import Answer
from noesis_assets.domain.errors import NoesisError
from noesis_assets.retrieval.hits import Hit
from noesis_assets.retrieval.summary_tree import summaries_at
from noesis_assets.server.backend import Accessed
from noesis_assets.server.bodies import AuditQuery, Question, Search
from noesis_assets.server.replies import AuditEvent, Summary, Tenant
from noesis_assets.stages.audit import audit_trail

router = APIRouter(tags=["Search"])


@router.get("/search", response_model=list[Hit])
def search_index(asked: Annotated[Search, Query()], access: Accessed) -> Response:
    """When a search falls back on keywords, the `Noesis-Notice` header says why, percent-encoded."""
    access.check_profile(asked.embedding_profile)
    results = access.noesis.search(asked.q, asked.k, by=asked.by, kind=asked.kind, filters=asked.filters)
    headers = {"Noesis-Notice": quote(results.notice, safe=" :,`")} if results.notice else {}
    return JSONResponse([vars(hit) for hit in results.hits], headers=headers)


@router.post("/ask", response_model=Answer)
def ask(asked: Question, access: Accessed) -> Answer | Response:
    """A cited answer. With no LLM set, only the passages."""
    access.check_profile(asked.embedding_profile)
    if not asked.stream:
        return access.noesis.ask(asked.question, filters=asked.filters)
    parts = access.noesis.ask_in_pieces(asked.question, filters=asked.filters)
    first = next(parts)  # so that an early failure gets its status
    return StreamingResponse(_events(chain([first], parts)), media_type="text/event-stream")


def _events(parts: Iterator[str | Answer]) -> Iterator[str]:
    try:
        for part in parts:
            name, data = ("text", part) if isinstance(part, str) else ("answer", asdict(part))
            yield f"event: {name}\ndata: {json.dumps(data)}\n\n"
    except NoesisError as error:
        yield f"event: error\ndata: {json.dumps({'detail': str(error)})}\n\n"


@router.get("/summaries")
def read_summaries(
    access: Accessed, source: str | None = None, path: str = "", depth: Annotated[int, Query(ge=0, le=10)] = 1
) -> list[Summary]:
    """Each source's summary, or that of an indexed folder or file, with `depth` levels below it."""
    return [Summary(**tree) for tree in summaries_at(access.workspace, source, path, depth)]


@router.get("/audit")
def read_audit_trail(asked: Annotated[AuditQuery, Query()], access: Accessed) -> list[AuditEvent]:
    """The latest first."""
    wanted = asked.model_dump(exclude={"offset", "limit"})
    return [AuditEvent(**row) for row in audit_trail(access.workspace, wanted, asked.limit, asked.offset)]


@router.get("/tenant")
def read_tenant(access: Accessed) -> Tenant:
    """Whose key this is."""
    tenant, workspace = access.key.tenant, access.workspace
    return Tenant(
        tenant_id=tenant,
        embedding_profile=workspace.settings.profile_of(tenant),
        sources=sorted(workspace.sources),
        dagster_url=access.backend.dagster_url,
    )
