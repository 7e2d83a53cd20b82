"""The text in an image. Each frame of a TIFF is a page."""

import io

from PIL import Image, ImageOps

from noesis_assets.domain.extract import Extract, Section
from noesis_assets.resources.converter.clock import restart_clock
from noesis_assets.resources.converter.job import Job, Refused, check_pages
from noesis_assets.resources.converter.ocr import INSTALL_OCR, has_ocr, recognize

_TESSERACT_MAX_SIDE = 32_767


def convert_image(job: Job) -> Extract:
    if not has_ocr():
        raise Refused(f"an image, which needs OCR: {INSTALL_OCR}")
    try:
        image = Image.open(io.BytesIO(job.data), formats=["PNG", "JPEG", "TIFF", "BMP", "WEBP", "GIF"])
    except Image.DecompressionBombError:
        raise Refused("too large: over 178 million pixels") from None
    count = getattr(image, "n_frames", 1) if image.format == "TIFF" else 1
    check_pages(count, job.limits)
    pages = []
    for number in range(1, count + 1):
        restart_clock(job.limits)
        image.seek(number - 1)
        text = recognize(_upright_on_white(image), job.reading.ocr_languages)
        pages.append(Extract(text, sections=(Section(0, page=number),)))
    return Extract.join(pages)


def _upright_on_white(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I;16"):  # Pillow would clip these to white rather than scale them
        image = image.point(lambda value: value / 256)
    upright = ImageOps.exif_transpose(image).convert("RGBA")
    upright.thumbnail((_TESSERACT_MAX_SIDE, _TESSERACT_MAX_SIDE))
    return Image.alpha_composite(Image.new("RGBA", upright.size, "white"), upright)
