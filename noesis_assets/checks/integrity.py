"""The checks, each a function from a source to what is wrong with it."""

from collections import defaultdict
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from noesis_assets.checks.rebuild import differences_from_clean_build
from noesis_assets.config.source import Source
from noesis_assets.domain.results import Problem
from noesis_assets.resources.store.sql import equals, one_of
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.chunks import ChunkPlan
from noesis_assets.stages.derived import graph_differences, summary_differences
from noesis_assets.stages.embeddings import stray_vectors
from noesis_assets.stages.freshness import missing_vectors, outstanding
from noesis_assets.stages.pipeline import unique_columns
from noesis_assets.stages.workspace import Workspace


class Check(NamedTuple):
    name: str
    asset: str
    description: str
    find: Callable[[Workspace, Source], list[Problem]]


def orphans_and_duplicates(workspace: Workspace, source: Source) -> list[Problem]:
    store, here = workspace.store, equals("source", source.name)
    problems = [
        Problem(stray, "", "rows of a source that is not in noesis.toml")
        for stray in store.source_names() - workspace.sources.keys()
    ]
    for table in (*store.public, store.analyses):
        repeated = {
            row["path"] for column in unique_columns(store, table) for row in table.repeated(column, here)
        }
        problems += [Problem(source.name, path, f"duplicate rows in {table.name}") for path in repeated]
    for upstream, table in pairwise([store.manifest, store.documents, store.chunks]):
        orphans = one_of("doc_id", table.values("doc_id", here) - upstream.values("doc_id", here))
        paths = table.values("path", f"{here} AND {orphans}")
        problems += [Problem(source.name, path, f"orphan rows in {table.name}") for path in paths]
    return problems


def uncovered_text(workspace: Workspace, source: Source) -> list[Problem]:
    """Chunks every stored text again and compares, so no fingerprint is taken on trust."""
    plan = ChunkPlan(workspace, source.name)
    wrong = plan.orphans & plan.documents.keys()
    for doc_ids, wanted in plan.build(list(plan.wanted)):
        columns = list(wanted[0]) if wanted else ["chunk_id", "doc_id"]
        stored = _by_document(workspace.store.chunks.rows(columns, one_of("doc_id", doc_ids)))
        expected = _by_document(wanted)
        wrong |= {doc_id for doc_id in doc_ids if stored[doc_id] != expected[doc_id]}
    return [
        Problem(source.name, plan.documents[doc_id]["path"], "chunks differ from its text")
        for doc_id in wrong
    ]


def wrong_vectors(workspace: Workspace, source: Source) -> list[Problem]:
    stray = workspace.store.chunks.values(
        "path", f"{equals('source', source.name)} AND {stray_vectors(workspace.store.chunks)}"
    )
    problems = [Problem(source.name, path, "archived chunks have vectors") for path in stray]
    return problems + [problem for problem in missing_vectors(workspace, source.name) if problem.behind]


def wrong_graph(workspace: Workspace, source: Source) -> list[Problem]:
    return [problem for problem in graph_differences(workspace, source, trusting=False) if problem.behind]


def wrong_summaries(workspace: Workspace, source: Source) -> list[Problem]:
    return summary_differences(workspace, source, trusting=False)


def arrears(workspace: Workspace, source: Source) -> list[Problem]:
    return [problem for problem in outstanding(workspace, source) if problem.behind]


def _by_document(chunks: list[Row]) -> dict[str, dict[str, Row]]:
    grouped: dict[str, dict[str, Row]] = defaultdict(dict)
    for chunk in chunks:
        grouped[chunk["doc_id"]][chunk["chunk_id"]] = chunk
    return grouped


CHECKS = (
    Check(
        "no_orphans_or_duplicates",
        "summary_embeddings",
        "Every row has its upstream row, and is there once.",
        orphans_and_duplicates,
    ),
    Check(
        "chunks_cover_text", "chunks", "The chunks are exactly those of each document's text.", uncovered_text
    ),
    Check(
        "graph_matches_code", "symbols", "The symbols and edges are exactly those of the code.", wrong_graph
    ),
    Check(
        "summaries_current",
        "file_summaries",
        "Every summary is there, is not stale, and follows from its inputs.",
        wrong_summaries,
    ),
    Check(
        "vectors_complete",
        "summary_embeddings",
        "Every chunk and summary that should have a vector has one from the current model.",
        wrong_vectors,
    ),
    Check("source_is_current", "summary_embeddings", "The next sync would have nothing to do.", arrears),
)
DEEP_CHECK = Check(
    "equals_clean_build",
    "summary_embeddings",
    "With every file read again, the index is what a clean build would hold.",
    differences_from_clean_build,
)
