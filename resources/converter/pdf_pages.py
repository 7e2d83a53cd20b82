"""A PDF's pages as one or several workers have read them."""

from dataclasses import replace
from typing import NamedTuple

from noesis_assets.domain.extract import Extract
from noesis_assets.resources.converter.job import requiring_text
from noesis_assets.resources.converter.ocr import INSTALL_OCR
from noesis_assets.resources.converter.pdf_layout import Line, lay_out


class Pages(NamedTuple):
    lines: dict[int, list[Line]]  # by page index
    bookmarks: dict[int, list[str]]  # of the whole file
    unread_scans: int


def put_together(shares: list[Pages]) -> Extract:
    lines = {index: found for share in shares for index, found in share.lines.items()}
    extract = lay_out([lines[index] for index in range(len(lines))], shares[0].bookmarks)
    if scans := sum(share.unread_scans for share in shares):
        reason = f"{scans} of {len(lines)} pages are scans, which need OCR: {INSTALL_OCR}"
        return replace(extract, problem=f"incomplete: {reason}" if extract.text else reason)
    return requiring_text(extract)
