"""What requests may hold. An unknown field is refused, so that a misspelt filter cannot widen a search."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from noesis_assets.domain.callers import Label
from noesis_assets.domain.states import Mode, State
from noesis_assets.retrieval.filters import Filters
from noesis_assets.retrieval.hits import MOST_HITS, Kind, Method
from noesis_assets.web.reviews import MOST_URLS
from noesis_assets.web.tasks import IngestMode

Text = Annotated[str, StringConstraints(max_length=4096)]
Urls = Annotated[
    list[Annotated[Text, StringConstraints(min_length=1)]], Field(min_length=1, max_length=MOST_URLS)
]
Values = Annotated[list[Text], Field(max_length=100)]
Offset = Annotated[int, Field(ge=0, le=2**40)]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Body(Strict):
    trace_id: Label | None = Field(default=None, description="One is made if it is missing.")
    case_id: Label | None = None
    workflow_id: Label | None = None
    collection_id: Label | None = None
    embedding_profile: Label | None = Field(default=None, description="If given, it must be the tenant's.")
    tenant_id: Label | None = Field(default=None, description="If given, it must be the key's.")


class Fetch(Body):
    urls: Urls


class Selection(Fetch):
    session_id: Label


class IngestDirect(Fetch):
    mode: IngestMode = "rag"


class IngestSelected(Selection):
    mode: IngestMode = "rag"


class DocumentEdit(Body):
    add_tags: Annotated[list[Label], Field(max_length=100)] = []
    remove_tags: Values = []
    category: Text | None = None
    doc_type: Text | None = None
    mode: Mode | None = None


class Decision(Body):
    content_hash: Label | None = Field(
        default=None, description="Of the change that was read; a newer one is refused."
    )


class Filtered(Strict):
    source: Values = []
    path: Values = Field(default=[], description="Globs over indexed paths.")
    tag: Values = []
    collection_id: Values = []
    case_id: Values = []
    workflow_id: Values = []
    trace_id: Values = []

    @property
    def filters(self) -> Filters:
        given = (
            self.source,
            self.path,
            self.tag,
            self.collection_id,
            self.case_id,
            self.workflow_id,
            self.trace_id,
        )
        return Filters(*map(tuple, given))


class Search(Filtered):
    q: Text
    k: int = Field(default=10, ge=1, le=MOST_HITS)
    by: Method = "hybrid"
    kind: Kind = "chunk"
    embedding_profile: Label | None = None


class Question(Filtered):
    question: Text
    stream: bool = Field(
        default=False, description="Server-sent events: `text` pieces, then `answer` or `error`."
    )
    embedding_profile: Label | None = None

    @field_validator(*Filtered.model_fields, mode="before")
    @classmethod
    def _one_or_many(cls, given: object) -> object:
        return [given] if isinstance(given, str) else given


class Paged(Strict):
    offset: Offset = 0
    limit: int = Field(default=100, ge=1, le=1000)


class DocumentQuery(Filtered, Paged):
    q: Annotated[str, StringConstraints(max_length=200)] = Field(
        default="", description="Words of the path or title."
    )
    state: State | None = None


class AuditQuery(Paged):
    path: Text | None = None
    action: Text | None = None
    actor: Text | None = None
    trace_id: Text | None = None
    case_id: Text | None = None
    workflow_id: Text | None = None
    collection_id: Text | None = None
