"""Reading a text file as it is, so that its line numbers hold."""

import json
import re

from noesis_assets.config.settings import ReadingSettings
from noesis_assets.domain.extract import Extract, Section
from noesis_assets.reading.decoding import decode
from noesis_assets.reading.formats import Format
from noesis_assets.reading.markup import read_markdown, read_rst
from noesis_assets.reading.notebook import read_notebook

NOT_TEXT = Extract(problem="unsupported format: binary data, not text", damaged=True)

_JSON_ESCAPES = re.compile(r"\\\\|(?:\\u(?!00[0-9])[0-9a-fA-F]{4})+")


def read_directly(data: bytes, kind: Format, settings: ReadingSettings) -> Extract:
    text = decode(data, settings.legacy_encodings)
    if text is None:
        return NOT_TEXT
    match kind:
        case Format.MARKDOWN:
            return read_markdown(text)
        case Format.RST:
            return read_rst(text)
        case Format.NOTEBOOK:
            return read_notebook(text)
        case Format.JSON:
            return Extract(_JSON_ESCAPES.sub(_as_letters, text), sections=(Section(0),))
        case _:
            return Extract(text, sections=(Section(0),))


def _as_letters(escapes: re.Match[str]) -> str:
    """Many programs write all but ASCII as `\\u00e9`, which no search for the word would find."""
    if escapes[0] == "\\\\":
        return escapes[0]
    return str(json.loads(f'"{escapes[0]}"')).encode(errors="replace").decode()
