"""The documents as plain files."""

import json
import re
import shutil
from pathlib import Path

from noesis_assets.domain.atomic import write_atomically
from noesis_assets.domain.batching import batches
from noesis_assets.domain.errors import UsageError
from noesis_assets.retrieval.catalog import METADATA, list_documents
from noesis_assets.retrieval.filters import Filters
from noesis_assets.stages.workspace import Workspace

_FORMAT = "noesis-export-1"
_DOC_ID = re.compile(r"[0-9a-f]{32}")


def export(workspace: Workspace, folder: Path, filters: Filters) -> int:
    """Returns how many documents were written. An earlier export in `folder` is brought up to date."""
    manifest, documents = folder / "manifest.json", folder / "documents"
    _refuse_foreign_files(folder, manifest)
    listed = list_documents(workspace, filters)
    write_atomically(manifest, _as_json({"format": _FORMAT, "tenant": workspace.tenant, "documents": listed}))
    documents.mkdir(exist_ok=True)
    wanted = {row["doc_id"] for row in listed}
    for old in documents.iterdir():
        if _DOC_ID.fullmatch(old.name) and old.name not in wanted:
            shutil.rmtree(old)
    with workspace.progress("Exporting", len(listed)) as advance:
        for part in batches(listed, 2000, lambda row: row["chars"], 16e6):
            for row in workspace.store.documents.get([row["doc_id"] for row in part], [*METADATA, "text"]):
                target = documents / row["doc_id"]
                target.mkdir(exist_ok=True)
                (target / "content.md").write_text(row.pop("text"), encoding="utf-8")
                (target / "metadata.json").write_text(_as_json(row), encoding="utf-8")
            advance(len(part))
    return len(listed)


def _refuse_foreign_files(folder: Path, manifest: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    if manifest.exists() and _FORMAT.encode() not in manifest.read_bytes()[:100]:
        raise UsageError(
            f"{manifest} is not from an earlier export and would be overwritten: choose another folder."
        )


def _as_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2) + "\n"
