"""The columns of a document that do not depend on its content."""

import posixpath
from collections.abc import Mapping

from noesis_assets.config.source import Source
from noesis_assets.domain.callers import REQUEST_IDS
from noesis_assets.domain.paths import is_url
from noesis_assets.resources.store.pages import PLACEMENT
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.extraction import File
from noesis_assets.stages.workspace import Workspace

COLUMNS = ("doc_id", "source", "path", "tenant_id", *PLACEMENT)


class Placements:
    """A page's own values, and a mode that was set on a file, come before the source's settings."""

    def __init__(self, workspace: Workspace, source: Source, labelled: Mapping[str, Row]) -> None:
        self._shared = dict.fromkeys(REQUEST_IDS, "") | {
            "source": source.name,
            "tenant_id": workspace.tenant,
            "mode": source.settings.mode,
            "collection_id": source.settings.collection,
        }
        self._labelled = labelled
        pages = workspace.store.pages.rows(["url", *PLACEMENT]) if source.settings.web else ()
        self._pages = {page.pop("url"): page for page in pages}

    def of(self, file: File) -> Row:
        own = self._pages.get(file.path) or self._labelled.get(file.doc_id, {})
        given = {name: own[name] for name in PLACEMENT if own.get(name)} if own else {}
        return {"doc_id": file.doc_id, "path": file.path, **self._shared, **given}


def default_title(path: str) -> str:
    return path if is_url(path) else posixpath.splitext(path.rpartition("/")[2])[0]
