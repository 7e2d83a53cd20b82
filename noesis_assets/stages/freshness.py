"""What the next sync would have to do for a source. Writes nothing and calls no model."""

from dataclasses import replace

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.results import Problem
from noesis_assets.resources.store.caches import vector_key
from noesis_assets.resources.store.sql import equals
from noesis_assets.stages.chunks import ChunkPlan
from noesis_assets.stages.derived import graph_differences, summary_differences
from noesis_assets.stages.documents import DocumentPlan, lasting_problems
from noesis_assets.stages.embedder_choice import model_to_write
from noesis_assets.stages.embeddings import model_being_replaced
from noesis_assets.stages.extraction import Extractor
from noesis_assets.stages.forgotten import Forgotten
from noesis_assets.stages.survey import survey_source
from noesis_assets.stages.workspace import Workspace


def outstanding(workspace: Workspace, source: Source, reread: bool = False) -> list[Problem]:
    """One problem a path, from the first stage that has one. With `reread`, no file stat is trusted."""
    name = source.name
    survey = survey_source(workspace, source, SyncOptions(rehash=reread))
    forgotten = Forgotten(workspace.store, name).among(
        {p: h for p, h in survey.changed.items() if p not in survey.rows}
    )
    documents = DocumentPlan(workspace, source, Extractor(workspace, source, save=False))
    chunks = ChunkPlan(workspace, name)
    found = [
        *survey.problems,
        *(
            Problem(name, path, "changed since the last sync" if path in survey.rows else "not indexed yet")
            for path in survey.changed.keys() - forgotten.keys()
        ),
        *(Problem(name, path, "gone from the source") for path in survey.gone),
        *(Problem(name, file.path, "its text is not current") for file in documents.stale),
        *(
            Problem(name, documents.rows[doc_id]["path"], "gone from the source")
            for doc_id in documents.orphans
        ),
        *(
            Problem(name, chunks.documents[doc_id]["path"], "its chunks are not current")
            for doc_id in chunks.stale
        ),
        *([Problem(name, "", "chunks of removed text remain")] if chunks.orphans else []),
        *missing_vectors(workspace, name),
        *graph_differences(workspace, source, trusting=True),
        *summary_differences(workspace, source, trusting=True),
        *lasting_problems(name, documents.rows.values()),
    ]
    found.sort(key=lambda problem: not problem.behind)
    first = {problem.path: problem for problem in reversed(found)}
    return [first[path] for path in sorted(first)]


def missing_vectors(workspace: Workspace, source: str) -> list[Problem]:
    lacking = (
        Problem(source, path, f"{table.name} lack vectors")
        for table in workspace.store.searched
        for path in table.values("path", f"{equals('source', source)} AND {table.lacks_vector}")
    )
    waiting = pending_switch(workspace, source)
    if waiting and _waits_only_for_others(workspace, source):  # as the first partitions of a backfill do
        waiting = [replace(problem, behind=False) for problem in waiting]
    return [*waiting, *lacking]


def _waits_only_for_others(workspace: Workspace, source: str) -> bool:
    store, model = workspace.store, model_to_write(workspace)
    gathered = store.vectors.values("key")
    unready = {
        row["source"]
        for table in store.searched
        for row in table.rows(["source", "text_hash"], table.wants_vector)
        if vector_key(model, row["text_hash"]) not in gathered
    }
    return bool(unready) and source not in unready


def pending_switch(workspace: Workspace, source: str) -> list[Problem]:
    model = workspace.chosen_model
    for table in workspace.store.searched:
        old = model and model_being_replaced(table, model)
        if old and table.count(f"{equals('source', source)} AND {table.wants_vector}"):
            return [Problem(source, "", f"search uses {old} until every source has been synced with {model}")]
    return []
