"""DOCX, PPTX, XLSX and HTML as Markdown, with a section for each heading, slide and sheet."""

import zipfile
from collections.abc import Iterator
from io import BytesIO

from docling_core.transforms.serializer.markdown import MarkdownDocSerializer, MarkdownParams
from docling_core.types.doc.common.content_layer import ContentLayer
from docling_core.types.doc.document import DoclingDocument
from docling_core.types.doc.items.group import GroupItem
from docling_core.types.doc.labels import GroupLabel

from noesis_assets.domain.extract import Extract, Section
from noesis_assets.reading.decoding import decode
from noesis_assets.reading.direct import NOT_TEXT
from noesis_assets.reading.formats import PAGE_NAMES
from noesis_assets.reading.markup import read_markdown
from noesis_assets.resources.converter.engine import run_docling
from noesis_assets.resources.converter.job import ENCRYPTED, Job, Refused

# Office wraps an encrypted document in the container of its old formats.
_OLD_CONTAINER = b"\xd0\xcf\x11\xe0"
_ENCRYPTION_STREAM = "EncryptedPackage".encode("utf-16-le")

_PLAIN_MARKDOWN = MarkdownParams(
    layers=set(ContentLayer),  # notes, comments, headers and footers too
    traverse_pictures=True,
    escape_html=False,
    escape_underscores=False,
    compact_tables=True,
    include_formatting=False,
    include_hyperlinks=False,
    image_placeholder="",
)


def convert_html(job: Job) -> Extract:
    text = decode(job.data, job.reading.legacy_encodings)
    if text is None:
        return NOT_TEXT
    # The byte order mark overrules a <meta charset> that no longer holds.
    return _as_markdown(run_docling(text.encode("utf-8-sig"), job.kind)) if text.strip() else Extract()


def convert_office(job: Job) -> Extract:
    if job.data.startswith(_OLD_CONTAINER):
        old = f"unsupported format: an old Office file under a new name; save it as {job.kind.upper()}"
        raise Refused(ENCRYPTED if _ENCRYPTION_STREAM in job.data else old)
    # zipfile never unpacks more than a member declares, so the declared sizes are a true bound.
    unpacked = sum(member.file_size for member in zipfile.ZipFile(BytesIO(job.data)).infolist())
    if unpacked > job.limits.unpacked_mb * 1e6:
        raise Refused(f"too large: it unpacks to over {job.limits.unpacked_mb:g} MB (limits.unpacked_mb)")
    document = run_docling(job.data, job.kind)
    return Extract.join(list(_by_page(document))) if job.kind in PAGE_NAMES else _as_markdown(document)


def _as_markdown(document: DoclingDocument) -> Extract:
    return read_markdown(MarkdownDocSerializer(doc=document, params=_PLAIN_MARKDOWN).serialize().text)


def _by_page(document: DoclingDocument) -> Iterator[Extract]:
    """Each slide or sheet is one group under the body. Comments may follow in groups of their own."""
    serializer = MarkdownDocSerializer(doc=document, params=_PLAIN_MARKDOWN)
    number = 0
    for child in document.body.children:
        item = child.resolve(document)
        label = item.label if isinstance(item, GroupItem) else None
        is_page = label in (GroupLabel.CHAPTER, GroupLabel.SHEET)
        number += is_page
        text = serializer.serialize(item=item).text
        if label is GroupLabel.SHEET and text.strip():
            yield Extract(f"# {item.name}\n\n{text}", sections=(Section(0, item.name, number),))
        else:
            yield read_markdown(text, page=number if is_page else None)
