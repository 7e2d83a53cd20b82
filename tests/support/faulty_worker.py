"""A converter worker with faults that the file's bytes switch on."""

import os
import time

from docling.pipeline.native_pdf_pipeline import NativePdfPipeline

from noesis_assets.resources.converter import worker

_parse_page = NativePdfPipeline._parse_page


def _parse_three_pages(self, timings, result, page):
    if page.page_no <= 3:
        return _parse_page(self, timings, result, page)
    return self._record_page_failure(result, page, "broken")


def _convert(job):
    if b"HANG" in job.data:
        time.sleep(600)
    if b"CRASH" in job.data:
        os._exit(70)
    return worker.convert(job)


if __name__ == "__main__":
    NativePdfPipeline._parse_page = _parse_three_pages
    worker.serve(_convert)
