"""The deep check: every file is read again, and its rows are compared with what they should be."""

from collections.abc import Iterator

import numpy as np

from noesis_assets.config.source import Source
from noesis_assets.domain.batching import batches
from noesis_assets.domain.results import Problem
from noesis_assets.domain.states import State
from noesis_assets.resources.store.sql import equals
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.documents import DocumentPlan, document_row
from noesis_assets.stages.embeddings import pages_of
from noesis_assets.stages.extraction import Extractor, NotNow
from noesis_assets.stages.freshness import outstanding
from noesis_assets.stages.workspace import Workspace


def differences_from_clean_build(workspace: Workspace, source: Source) -> list[Problem]:
    """Covers files, documents and vectors; the other checks do the same for chunks, symbols and summaries."""
    behind = [problem for problem in outstanding(workspace, source, reread=True) if problem.behind]
    found = [*behind, *_wrong_documents(workspace, source), *_altered_vectors(workspace, source)]
    return list({problem.path: problem for problem in reversed(found)}.values())


def _wrong_documents(workspace: Workspace, source: Source) -> Iterator[Problem]:
    extractor = Extractor(workspace, source, save=False)
    plan = DocumentPlan(workspace, source, extractor)
    files = plan.files
    with workspace.progress("Rereading", len(files)) as advance:
        for part in batches(files, 2000, lambda file: file.size, 50e6):
            stored = {row["doc_id"]: row for row in workspace.store.documents.get([f.doc_id for f in part])}
            for file, outcome in extractor.extracts(part):
                if isinstance(outcome, NotNow):
                    yield Problem(source.name, file.path, outcome.reason)
                elif wrong := _differing(
                    document_row(plan.placement(file), file, outcome, extractor), stored.get(file.doc_id, {})
                ):
                    yield Problem(source.name, file.path, f"differs from the file in {', '.join(wrong)}")
                advance(1)


def _differing(wanted: Row, stored: Row) -> list[str]:
    if wanted["state"] is State.INGESTING:
        wanted["state"] = State.ACTIVE
    return [column for column, value in wanted.items() if stored.get(column) != value]


def _altered_vectors(workspace: Workspace, source: Source) -> Iterator[Problem]:
    """Compares each vector with the one that the model gave for that text."""
    store = workspace.store
    for table in store.searched:
        model = table.model()
        for page in pages_of(table, f"{equals('source', source.name)} AND vector IS NOT NULL"):
            paid = store.vectors.find(model.name, {row["text_hash"] for row in page}) if model else {}
            for row in table.get([row[table.key] for row in page], ["path", "text_hash", "vector"]):
                vector = paid.get(row["text_hash"])
                # Two syncs may each have embedded a text, and a provider's answers vary in the last digits.
                if vector is not None and not np.allclose(vector, row["vector"], atol=0.01):
                    yield Problem(source.name, row["path"], "a vector is not the one that the model gave")
