"""The documents as plain files."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

from noesis_assets.domain.atomic import write_atomically
from noesis_assets.domain.batching import batches
from noesis_assets.domain.errors import UsageError
from noesis_assets.retrieval.catalog import METADATA, list_documents
from noesis_assets.retrieval.filters import Filters
from noesis_assets.stages.workspace import Workspace

_FORMAT = "noesis-export-1"


def export(workspace: Workspace, folder: Path, filters: Filters) -> int:
    """Returns how many documents were written. An earlier export in `folder` is brought up to date."""
    manifest, documents = folder / "manifest.json", folder / "documents"
    earlier = _earlier_ids(manifest)
    listed = list_documents(workspace, filters)
    try:
        documents.mkdir(parents=True, exist_ok=True)
    except FileExistsError, NotADirectoryError:
        raise UsageError(f"{folder} is not a folder that an export can go into.") from None
    outdated = earlier - {row["doc_id"] for row in listed}
    for old in documents.iterdir():
        if old.name in outdated:
            shutil.rmtree(old)
    write_atomically(manifest, _as_json({"format": _FORMAT, "tenant": workspace.tenant, "documents": listed}))
    with workspace.progress("Exporting", len(listed)) as advance:
        for part in batches(listed, 2000, lambda row: row["chars"], 16e6):
            for row in workspace.store.documents.get([row["doc_id"] for row in part], [*METADATA, "text"]):
                target = documents / row["doc_id"]
                target.mkdir(exist_ok=True)
                (target / "content.md").write_text(row.pop("text"), encoding="utf-8")
                (target / "metadata.json").write_text(_as_json(row), encoding="utf-8")
            advance(len(part))
    return len(listed)


def _earlier_ids(manifest: Path) -> set[str]:
    """The documents that an earlier export wrote, which are all that this one may remove."""
    if not manifest.exists():
        return set()
    with suppress(ValueError, KeyError, TypeError):
        earlier = json.loads(manifest.read_bytes())
        if earlier["format"] == _FORMAT:
            return {row["doc_id"] for row in earlier["documents"]}
    raise UsageError(f"{manifest} is not from an earlier export: choose another folder.")


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"
