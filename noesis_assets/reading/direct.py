"""Reading a text file as it is, so that its line numbers hold."""

from noesis_assets.config.settings import ReadingSettings
from noesis_assets.domain.extract import Extract, Section
from noesis_assets.reading.decoding import decode
from noesis_assets.reading.formats import Format
from noesis_assets.reading.markup import read_markdown, read_rst
from noesis_assets.reading.notebook import read_notebook

NOT_TEXT = Extract(problem="unsupported format: binary data, not text", damaged=True)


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
        case _:
            return Extract(text, sections=(Section(0),))
