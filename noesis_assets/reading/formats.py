"""Which reader a file name calls for, and the size past which it is refused unread."""

from enum import StrEnum
from urllib.parse import urlsplit

from noesis_assets.config.settings import Limits


class Format(StrEnum):
    MARKDOWN = "markdown"
    RST = "rst"
    TEXT = "text"
    CODE = "code"  # also CSV, YAML and any other text whose lines matter more than its sentences
    JSON = "json"
    NOTEBOOK = "notebook"
    PDF = "pdf"
    DOCX = "docx"
    PPTX = "pptx"
    XLSX = "xlsx"
    HTML = "html"
    WEB_PAGE = "web page"  # HTML without its navigation
    IMAGE = "image"
    OLD_DOCUMENT = "old document"
    BINARY = "binary"


CONVERTED = {Format.PDF, Format.DOCX, Format.PPTX, Format.XLSX, Format.HTML, Format.WEB_PAGE, Format.IMAGE}
LINE_BASED = {Format.CODE, Format.JSON}
USES_OCR = {Format.PDF, Format.IMAGE}
PAGE_NAMES = {Format.PDF: "page", Format.IMAGE: "page", Format.PPTX: "slide", Format.XLSX: "sheet"}

_SUFFIXES = {
    Format.MARKDOWN: "md markdown mdx mdown mkd qmd rmd",
    Format.RST: "rst rest",
    Format.TEXT: "txt text adoc asciidoc org tex eml",
    Format.JSON: "json jsonl ndjson jsonc geojson",
    Format.NOTEBOOK: "ipynb",
    Format.PDF: "pdf",
    Format.DOCX: "docx docm dotx",
    Format.PPTX: "pptx pptm ppsx potx",
    Format.XLSX: "xlsx xlsm xltx",
    Format.HTML: "html htm xhtml",
    Format.IMAGE: "png jpg jpeg tif tiff bmp webp gif",
    Format.OLD_DOCUMENT: "doc ppt xls xlsb rtf odt odp ods epub pages numbers msg",
    Format.BINARY: """
        zip gz tgz bz2 xz zst 7z rar tar jar whl iso dmg exe dll so dylib o a class wasm sqlite parquet
        npy npz pkl onnx safetensors gguf mp3 wav flac ogg m4a mp4 mov avi mkv webm ttf otf woff woff2 eot
        ico svg eps psd heic avif
    """,
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_OFFICE = "application/vnd.openxmlformats-officedocument"
_BY_MEDIA_TYPE = {
    "text/html": Format.WEB_PAGE,
    "application/xhtml+xml": Format.WEB_PAGE,
    "application/pdf": Format.PDF,
    f"{_OFFICE}.wordprocessingml.document": Format.DOCX,
    f"{_OFFICE}.presentationml.presentation": Format.PPTX,
    f"{_OFFICE}.spreadsheetml.sheet": Format.XLSX,
    "text/markdown": Format.MARKDOWN,
    "text/x-markdown": Format.MARKDOWN,
    "text/x-rst": Format.RST,
    "application/x-ipynb+json": Format.NOTEBOOK,
    **{f"image/{kind}": Format.IMAGE for kind in ("png", "jpeg", "tiff", "bmp", "webp", "gif")},
}
UNTYPED = "application/octet-stream"


def format_of(path: str, media_type: str = "") -> Format:
    """A page goes by its media type, and by its URL only where that says no more than "text"."""
    if media_type:
        essence, named = media_type.partition(";")[0], format_of(urlsplit(path).path)
        if essence in ("text/plain", UNTYPED):
            return Format.WEB_PAGE if named is Format.HTML else named
        is_text = essence.startswith("text/") or essence.endswith(("xml", "yaml", "toml", "script"))
        other = Format.JSON if essence.endswith("json") else Format.CODE if is_text else Format.BINARY
        return _BY_MEDIA_TYPE.get(essence, other)
    stem, _, suffix = path.rpartition("/")[2].rpartition(".")
    return _BY_SUFFIX.get(suffix.lower(), Format.CODE) if stem else Format.TEXT


def refusal(kind: Format, size: int, limits: Limits) -> str:
    """Why this file is not even opened, or an empty string."""
    if kind is Format.OLD_DOCUMENT:
        return "unsupported format: save it as PDF, DOCX, PPTX or XLSX"
    if kind is Format.BINARY:
        return "unsupported format: not a document or text"
    setting, limit = ("file_mb", limits.file_mb) if kind in CONVERTED else ("text_mb", limits.text_mb)
    if size > limit * 1e6:
        return f"too large: over {limit:g} MB (limits.{setting})"
    return ""
