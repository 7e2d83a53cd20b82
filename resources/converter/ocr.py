"""Tesseract, where it is installed."""

import io
import shutil
import subprocess
from typing import TYPE_CHECKING

from noesis_assets.resources.converter.job import Unavailable

if TYPE_CHECKING:
    from PIL.Image import Image

INSTALL_OCR = "install Tesseract (`apt install tesseract-ocr` or `brew install tesseract`) and sync again"


def has_ocr() -> bool:
    return shutil.which("tesseract") is not None


def recognize(image: Image, languages: str) -> str:
    # Tesseract takes input that is no image for a list of files to read, so it gets only our own pixels.
    pixels = io.BytesIO()
    image.convert("L").save(pixels, "PPM")
    command = ["tesseract", "stdin", "stdout", "-l", languages]
    done = subprocess.run(command, input=pixels.getvalue(), capture_output=True)
    if b"Failed loading language" in done.stderr:
        raise Unavailable(f"Tesseract lacks a language of reading.ocr_languages ({languages}): install it")
    if done.returncode:
        raise Unavailable(f"Tesseract failed with status {done.returncode}: check that it works")
    return done.stdout.decode(errors="replace").strip()
