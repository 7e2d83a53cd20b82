"""The shapes of the replies, for the OpenAPI schema. Those of the review flow are in `web.views`."""

from datetime import datetime

from pydantic import BaseModel, Field

from noesis_assets.domain.states import Mode, State
from noesis_assets.web.views import PageView, Traced


class Refusal(BaseModel):
    detail: str = Field(description="One sentence that names the field or the cause.")


class Document(Traced):
    doc_id: str
    source: str
    path: str
    title: str
    format: str
    content_hash: str
    chars: int
    mode: Mode
    state: State
    problem: str
    tags: list[str]
    category: str
    doc_type: str


class DocumentList(BaseModel):
    total: int
    documents: list[Document]


class DocumentText(Document):
    text: str
    first_line: int
    has_more: bool
    chunks: int
    page: PageView | None


class Chunk(BaseModel):
    chunk_id: str
    start_line: int
    end_line: int
    page: int | None
    heading: str
    text: str
    embedded: bool


class Step(BaseModel):
    depth: int = Field(description="Its cause is the nearest step above with a smaller one.")
    kind: str
    name: str
    path: str
    time: datetime
    cause: str
    llm_calls: int
    tokens: int
    usd: float


class Reasons(BaseModel):
    total: int
    steps: list[Step]
    run_url: str | None


class Summary(BaseModel):
    doc_id: str
    source: str
    kind: str
    path: str
    name: str
    text: str
    writer: str
    stale: bool
    start_line: int | None
    end_line: int | None
    children: list[Summary]


class AuditEvent(Traced):
    time: datetime
    actor: str
    action: str
    path: str
    content_hash: str
    detail: str


class Tenant(BaseModel):
    tenant_id: str
    embedding_profile: str
    sources: list[str]
    dagster_url: str
