"""A worker that reads text and parses code. It is a program of its own so as not to import docling."""

import gc

from noesis_assets.domain.extract import Extract
from noesis_assets.parsing.extracts import parsed
from noesis_assets.reading.direct import read_directly
from noesis_assets.resources.converter.job import Job
from noesis_assets.resources.converter.serving import serve


def parse(job: Job) -> Extract:
    return parsed(job.data.decode(), job.path) if job.path else read_directly(job.data, job.kind, job.reading)


if __name__ == "__main__":
    gc.set_threshold(100_000)  # a file's matches are many, and hold no cycles
    serve(parse)
