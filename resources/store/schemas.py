"""The columns of every table. docs/tables.md says what they mean."""

import pyarrow as pa

_TIME = pa.timestamp("us", "UTC")
_STRINGS = pa.list_(pa.string())


def _schema(strings: str, **others: pa.DataType) -> pa.Schema:
    return pa.schema([*((name, pa.string()) for name in strings.split()), *others.items()])


MANIFEST = _schema("doc_id source path content_hash signature", size=pa.int64(), modified_at=_TIME)
DOCUMENTS = _schema(
    "doc_id source path title content_hash text mode state format collection category doc_type "
    "problem sections fingerprint text_hash",
    chars=pa.int64(),
    tags=_STRINGS,
)
CHUNKS = _schema(
    "chunk_id doc_id source path text heading mode text_hash fingerprint",
    start_line=pa.int32(),
    end_line=pa.int32(),
    page=pa.int32(),
    vector=pa.list_(pa.float32(), 1),  # it gets its real width with the first vectors
)

LABELS = _schema("doc_id category doc_type", tags=_STRINGS)
DEPARTED = _schema("doc_id source path content_hash", sketch=pa.binary(), deleted_at=_TIME)
FORGOTTEN = _schema("key doc_id source path content_hash")

# In both caches, `doc_id` is the document that paid for the row, which lets `forget` find its past versions.
CONVERSIONS = _schema("key doc_id text title sections problem", damaged=pa.bool_(), unused_since=_TIME)
VECTORS = _schema("key doc_id", floats=pa.binary(), unused_since=_TIME)
