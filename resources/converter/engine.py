"""docling, set up to need no torch, no model and no network."""

from functools import cache
from io import BytesIO

from docling.datamodel.backend_options import HTMLBackendOptions, MsExcelBackendOptions
from docling.datamodel.base_models import ConversionStatus, InputFormat
from docling.datamodel.pipeline_options import NativePdfPipelineOptions
from docling.datamodel.settings import DEFAULT_PAGE_RANGE
from docling.document_converter import (
    DocumentConverter,
    ExcelFormatOption,
    HTMLFormatOption,
    NativePdfFormatOption,
)
from docling_core.types.doc.document import DoclingDocument
from docling_core.types.io import DocumentStream

from noesis_assets.reading.formats import Format
from noesis_assets.resources.converter.job import Damaged


@cache
def _converter(kind: Format) -> DocumentConverter:
    pdf = NativePdfPipelineOptions(
        generate_page_images=False, generate_picture_images=False, parser_threads=1
    )
    # Left on, this guess takes everything before the first heading for a page header.
    html = HTMLBackendOptions(infer_furniture=False)
    # A lone cell, such as a title above the header, is a paragraph rather than a table.
    excel = MsExcelBackendOptions(treat_singleton_as_text=True, max_total_bytes=2**40, max_file_bytes=2**40)
    return DocumentConverter(
        allowed_formats=[InputFormat(kind)],
        format_options={
            InputFormat.PDF: NativePdfFormatOption(pipeline_options=pdf),
            InputFormat.HTML: HTMLFormatOption(backend_options=html),
            InputFormat.XLSX: ExcelFormatOption(backend_options=excel),
        },
    )


def run_docling(data: bytes, kind: Format, pages: tuple[int, int] = DEFAULT_PAGE_RANGE) -> DoclingDocument:
    # The name is fixed, because the result is stored by content and shared between paths.
    stream = DocumentStream(name=f"document.{kind}", stream=BytesIO(data))
    result = _converter(kind).convert(stream, page_range=pages, raises_on_error=False)
    failed = sorted({error.page_no for error in result.errors if error.page_no})
    if failed or result.status is ConversionStatus.PARTIAL_SUCCESS:
        where = f"page {failed[0]}" if failed else "a part"
        raise Damaged(f"incomplete: {where} could not be converted")
    if result.status is not ConversionStatus.SUCCESS:
        raise Damaged(f"corrupt: not a readable {kind.upper()} file")
    document: DoclingDocument = result.document
    return document
