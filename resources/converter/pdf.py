"""A PDF's text, page by page: from its text layer through docling, or from OCR where a page is a scan."""

import pypdfium2 as pdfium

from noesis_assets.domain.extract import Extract
from noesis_assets.resources.converter.clock import restart_clock
from noesis_assets.resources.converter.engine import run_docling
from noesis_assets.resources.converter.job import ENCRYPTED, Damaged, Job, Long, Refused, check_pages
from noesis_assets.resources.converter.ocr import has_ocr, recognize
from noesis_assets.resources.converter.pdf_layout import Line
from noesis_assets.resources.converter.pdf_pages import Pages, put_together

_PAGES_AT_ONCE = 50
_SHARED_FROM = 150  # pages; fewer are done before another worker has started
_STAMP_CHARS = 200  # a scan may carry a page number or a stamp as real text
_OCR_DPI = 300
_OCR_MAX_SIDE = 7000  # pixels


def convert_pdf(job: Job) -> Extract | Pages | Long:
    with _open(job.data) as pdf:
        check_pages(len(pdf), job.limits)
        if not job.share and len(pdf) > _SHARED_FROM:
            return Long()
        lines = _text_layer(job, len(pdf))
        scans = [index for index, found in lines.items() if _is_scan(pdf, index, found)]
        for index in scans if has_ocr() else []:
            restart_clock(job.limits)
            lines[index] = _with_recognized(pdf[index], lines[index], job.reading.ocr_languages)
        pages = Pages(lines, _bookmarks(pdf), 0 if has_ocr() else len(scans))
    return pages if job.share else put_together([pages])


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise Refused(ENCRYPTED) from None
        raise


def _text_layer(job: Job, count: int) -> dict[int, list[Line]]:
    pages: dict[int, list[Line]] = {}
    share, shares = job.share or (0, 1)
    for first in range(1, count + 1, _PAGES_AT_ONCE)[share::shares]:
        restart_clock(job.limits)
        last = min(first + _PAGES_AT_ONCE - 1, count)
        document = run_docling(job.data, job.kind, (first, last))
        if missing := set(range(first, last + 1)) - set(document.pages):
            raise Damaged(f"incomplete: page {min(missing)} could not be converted")
        pages |= {index: [] for index in range(first - 1, last)}
        for item in document.texts:
            place = item.prov[0]
            pages[place.page_no - 1].append(Line(item.text.strip(), place.bbox.b, place.bbox.height))
    return pages


def _is_scan(pdf: pdfium.PdfDocument, index: int, lines: list[Line]) -> bool:
    chars = sum(len(line.text) for line in lines)
    if chars > _STAMP_CHARS:
        return False
    page = pdf[index]
    if not chars:  # letters may also be drawn as outlines
        return any(True for _ in page.get_objects())
    boxes = (found.get_bounds() for found in page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE]))
    covered = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(covered > page.get_width() * page.get_height() / 2)


def _with_recognized(page: pdfium.PdfPage, lines: list[Line], languages: str) -> list[Line]:
    scale = min(_OCR_DPI / 72, _OCR_MAX_SIDE / max(page.get_size()))
    text = recognize(page.render(scale=scale, grayscale=True).to_pil(), languages)
    missed = [line.text for line in lines if line.text not in text]
    return [Line(paragraph) for paragraph in [*missed, *text.split("\n\n")]]


def _bookmarks(pdf: pdfium.PdfDocument) -> dict[int, list[str]]:
    """The outline's titles, by page index."""
    titles: dict[int, list[str]] = {}
    for mark in pdf.get_toc():
        if (target := mark.get_dest()) and (index := target.get_index()) is not None:
            titles.setdefault(index, []).append(mark.get_title())
    return titles
