"""What users do to one document, from any interface."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from noesis_assets.domain.callers import REQUEST_IDS, Caller, caller_of
from noesis_assets.domain.errors import UsageError
from noesis_assets.domain.paths import is_url
from noesis_assets.domain.results import Problem
from noesis_assets.domain.states import Mode
from noesis_assets.resources.store.sql import equals
from noesis_assets.retrieval.catalog import locate
from noesis_assets.stages.audit import Event, record
from noesis_assets.stages.labels import Labels, relabel
from noesis_assets.stages.workspace import Workspace
from noesis_assets.syncing.publishing import Publish


@dataclass(frozen=True)
class Edit:
    """What is None stays as it is."""

    add_tags: Collection[str] = ()
    remove_tags: Collection[str] = ()
    category: str | None = None
    doc_type: str | None = None
    mode: Mode | None = None

    def applied_to(self, old: Labels) -> Labels:
        return Labels(
            tuple(sorted({*old.tags, *self.add_tags} - {*self.remove_tags})),
            old.category if self.category is None else self.category,
            old.doc_type if self.doc_type is None else self.doc_type,
        )


def edit_document(
    workspace: Workspace, reference: str, edit: Edit, caller: Caller, publish: Publish
) -> list[Problem]:
    """A new mode is published at once. Returns what that left behind."""
    if not all(tag.strip() and tag.isprintable() for tag in edit.add_tags):
        raise UsageError("A tag must be printable text, and not empty.")
    if not all(value.isprintable() for value in (edit.category, edit.doc_type) if value):
        raise UsageError("A category or type must be printable text.")
    store = workspace.require_index()
    document = locate(reference, [store.documents], ["doc_id", "source", "path", "mode", *REQUEST_IDS])
    caller, path = caller.following(caller_of(document)), document["path"]
    if replace(edit, mode=None) != Edit():
        labels = relabel(store, document["doc_id"], edit.applied_to)
        record(
            workspace,
            caller,
            [Event("labelled", path, detail=", ".join(filter(None, [*labels.tags, *labels[1:]])))],
        )
    if edit.mode in (None, document["mode"]):
        return []
    source = workspace.source(document["source"])
    record(workspace, caller, [Event("changed mode", path, detail=str(edit.mode))])
    if is_url(path):
        store.pages.update(equals("url", path), mode=str(edit.mode))
    else:  # back in its source's mode, it follows that again
        own = "" if edit.mode is source.settings.mode else edit.mode
        store.labels.upsert([{"doc_id": document["doc_id"], "mode": own}])
    return [problem for problem in publish(workspace, source, caller) if problem.behind]
