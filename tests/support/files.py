"""Test documents, made on the spot."""

import io
import random

import docx
import openpyxl
import pptx
import pypdf
from PIL import Image, ImageDraw, ImageFont
from pypdf.generic import DictionaryObject, NameObject, StreamObject

_WORDS = [
    a + b + c
    for a in "bdfgklmnprstvz"
    for b in ("a", "e", "i", "o", "u")
    for c in ("lon", "mar", "tik", "vup")
]


def paragraph(seed, words=55):
    pick = random.Random(str(seed))
    sentences = (" ".join(pick.choices(_WORDS, k=11)).capitalize() + "." for _ in range(words // 11))
    return " ".join(sentences)


def prose(seed, paragraphs=3):
    """At the default size, each paragraph is one chunk."""
    return "\n\n".join(paragraph(f"{seed} {index}") for index in range(paragraphs)) + "\n"


def _saved(save):
    buffer = io.BytesIO()
    save(buffer)
    return buffer.getvalue()


def picture_of(text):
    image = Image.new("L", (1400, 300), "white")
    ImageDraw.Draw(image).text((40, 100), text, fill="black", font=ImageFont.load_default(56))
    return image


def png(text):
    return _saved(lambda out: picture_of(text).save(out, "PNG"))


def pdf(*pages, password=None):
    """A page is its text, where a line that starts with `# ` is set large, or a picture to scan."""
    writer = pypdf.PdfWriter()
    for content in pages:
        if isinstance(content, Image.Image):
            scan = _saved(lambda out, image=content: image.save(out, "PDF", resolution=200))
            writer.add_page(pypdf.PdfReader(io.BytesIO(scan)).pages[0])
            continue
        page = writer.add_blank_page(612, 792)
        font = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica"}
        font = DictionaryObject({NameObject(key): NameObject(value) for key, value in font.items()})
        page[NameObject("/Resources")] = DictionaryObject(
            {NameObject("/Font"): DictionaryObject({NameObject("/F"): font})}
        )
        lines = (
            f"/F {18 if line[:2] == '# ' else 10} Tf ({line.removeprefix('# ')}) Tj T*"
            for line in content.split("\n")
        )
        stream = StreamObject()
        stream.set_data(f"BT 14 TL 50 740 Td {' '.join(lines)} ET".encode() if content else b"")
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner")
    return _saved(writer.write)


def word(heading, *paragraphs):
    document = docx.Document()
    document.add_heading(heading, 1)
    for text in paragraphs:
        document.add_paragraph(text)
    return _saved(document.save)


def slides(*contents):
    """Each slide is a title, a body and notes."""
    deck = pptx.Presentation()
    for title, body, notes in contents:
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = title, body
        slide.notes_slide.notes_text_frame.text = notes
    return _saved(deck.save)


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return _saved(book.save)
