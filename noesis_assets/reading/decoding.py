"""Bytes into text."""

from collections.abc import Iterable

from noesis_assets.config.settings import ReadingSettings

_UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_DEFAULT_LEGACY = ReadingSettings().legacy_encodings
# Coloured terminal output is text, but its escapes would count as signs of a binary file.
_ESCAPES_AS_SPACES = bytes.maketrans(b"\x1b\x07", b"  ")


def decode(data: bytes, legacy_encodings: Iterable[str] = _DEFAULT_LEGACY) -> str | None:
    """The text with `\\n` line ends, or None for binary data."""
    import chardet

    encoding = chardet.detect(
        data.translate(_ESCAPES_AS_SPACES),
        max_bytes=len(data) + 1,
        include_encodings=[*_UNICODE, *legacy_encodings],
        no_match_encoding="utf-8",
    )["encoding"]
    if encoding is None:
        return None
    return data.decode(encoding, errors="replace").replace("\r\n", "\n").replace("\r", "\n")


def as_unicode(data: bytes, media_type: str) -> bytes:
    """A page's text as a browser reads it, marked as UTF-8 for the readers."""
    from w3lib.encoding import html_to_unicode

    return html_to_unicode(media_type, data)[1].encode("utf-8-sig", "replace")
