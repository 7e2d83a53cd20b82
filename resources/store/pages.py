"""The approved web pages: a row each, their bytes, and the changes that wait for approval."""

from noesis_assets.domain.callers import REQUEST_IDS
from noesis_assets.domain.hashing import digest
from noesis_assets.resources.store import schemas
from noesis_assets.resources.store.layout import StoreLayout
from noesis_assets.resources.store.readable import Database
from noesis_assets.resources.store.shelf import Shelf
from noesis_assets.resources.store.table import Row, Table

PLACEMENT = ("mode", *REQUEST_IDS)  # the columns that pass to the page's document


def change_name(page: Row) -> str:
    return digest(page["url"], page["pending_hash"])


class Pages(Table):
    """A file is written before the row that names it, and both under the write lock."""

    def __init__(self, database: Database, layout: StoreLayout) -> None:
        super().__init__(database, "pages", schemas.PAGES)
        self.contents = Shelf(layout.web / "contents")  # by content hash
        self.changes = Shelf(layout.web / "changes")

    def drop_unused_files(self) -> None:
        with self._lock():
            pages = self.rows(["url", "content_hash", "pending_hash"])
            self.contents.delete(set(self.contents.names()) - {page["content_hash"] for page in pages})
            self.changes.delete(set(self.changes.names()) - set(map(change_name, pages)))
