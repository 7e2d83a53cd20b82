"""The approved web pages, as a tree. It reads the store, and never the network."""

from collections.abc import Mapping

from noesis_assets.config.source import SyncOptions
from noesis_assets.discovery.tree import FileStat, Listing
from noesis_assets.domain.hashing import digest
from noesis_assets.resources.store.pages import PLACEMENT, Pages


class PageTree:
    readers = 1

    def __init__(self, pages: Pages) -> None:
        self._pages = pages

    def list(self, options: SyncOptions) -> Listing:
        listing = Listing()
        for page in self._pages.rows():
            if not page["gone_since"]:
                rest = digest(*(page[name] for name in ("media_type", *PLACEMENT)))
                approved = int(page["approved_at"].timestamp()) * 10**9
                listing.files[page["url"]] = FileStat(
                    page["size"], f"{page['content_hash']}:{rest}", approved, page["media_type"]
                )
            if page["error"]:
                outcome = "it has left search" if page["gone_since"] else "its approved text is served"
                listing.unusable[page["url"]] = f"not refreshed, since {page['error']}; {outcome}"
            elif page["pending_hash"]:
                listing.unusable[page["url"]] = "it has changed, and waits for `noesis web review`"
        return listing

    def hash(self, path: str, stat: FileStat, known: Mapping[str, str]) -> tuple[str, FileStat]:
        return stat.signature.partition(":")[0], stat

    def read(self, path: str, stat: FileStat, content_hash: str) -> bytes:
        return self._pages.contents.read(content_hash)

    def has_vanished(self, path: str) -> bool:
        return False

    def close(self) -> None:
        pass
