"""The columns of every table. docs/tables.md says what they mean."""

import pyarrow as pa

_TIME = pa.timestamp("us", "UTC")
_VECTOR = pa.list_(pa.float32(), 1)  # it gets its real width with the first vectors
_STRINGS = pa.list_(pa.string())


def _schema(strings: str, **others: pa.DataType) -> pa.Schema:
    return pa.schema([*((name, pa.string()) for name in strings.split()), *others.items()])


MANIFEST = _schema("doc_id source path content_hash signature media_type", size=pa.int64(), modified_at=_TIME)
DOCUMENTS = _schema(
    "doc_id source path title content_hash text mode state format category doc_type "
    "tenant_id trace_id case_id workflow_id collection_id "
    "problem sections fingerprint text_hash declarations places calls literals outline_hash",
    chars=pa.int64(),
    tags=_STRINGS,
)
CHUNKS = _schema(
    "chunk_id doc_id source path text terms heading mode text_hash fingerprint",
    start_line=pa.int32(),
    end_line=pa.int32(),
    page=pa.int32(),
    vector=_VECTOR,
)
SYMBOLS = _schema(
    "symbol_id source doc_id path kind name signature doc trivial fingerprint outline_hash declarations",
    start_line=pa.int32(),
    end_line=pa.int32(),
    start=pa.int32(),
    end=pa.int32(),
    declared_in=_STRINGS,
)
EDGES = _schema("edge_id from_id to_id kind source path")
ANALYSES = _schema(
    "summary_id node_id source doc_id kind path name text writer text_hash fingerprint inputs replies",
    start_line=pa.int32(),
    end_line=pa.int32(),
    stale=pa.bool_(),
)
SUMMARIES = ANALYSES.append(pa.field("vector", _VECTOR))

COMMITS = _schema("source commit")
ENDPOINTS = _schema("model api_base")
JOURNAL = _schema(
    "item kind source doc_id path name cause after",
    time=_TIME,
    llm_calls=pa.int32(),
    tokens=pa.int64(),
    usd=pa.float64(),
)
LABELS = _schema("doc_id category doc_type mode", tags=_STRINGS)
PAGES = _schema(
    "url content_hash media_type final_url etag last_modified pending_hash declined error "
    "mode trace_id case_id workflow_id collection_id",
    size=pa.int64(),
    reviewed=pa.bool_(),
    missed=pa.bool_(),
    approved_at=_TIME,
    checked_at=_TIME,
    gone_since=_TIME,
)
AUDIT = _schema(
    "action actor path content_hash detail tenant_id trace_id case_id workflow_id collection_id", time=_TIME
)
DEPARTED = _schema("doc_id source path content_hash", sketch=pa.binary(), deleted_at=_TIME)
FORGOTTEN = _schema("key doc_id source path content_hash")

# In the caches, `doc_id` is the document that paid for the row, which lets `forget` find its past versions.
# It is empty for a row that may stem from several.
CONVERSIONS = _schema("key doc_id text title sections problem", damaged=pa.bool_(), unused_since=_TIME)
REPLIES = _schema("key doc_id text", unused_since=_TIME)
VECTORS = _schema("key doc_id", floats=pa.binary(), unused_since=_TIME)
