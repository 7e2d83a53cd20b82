"""What each stage's output depends on, besides its input. Raise a number when a change alters that output."""

from noesis_assets.config.settings import DEFAULT_MODEL, Settings
from noesis_assets.domain.hashing import digest
from noesis_assets.resources.converter.ocr import has_ocr

DISCOVERY = 1
READER = 1
CHUNKER = 1


def failure_conditions(settings: Settings) -> str:
    """A file that failed to convert is tried again when this changes."""
    return digest(settings.limits, has_ocr())


def chunker_version(settings: Settings) -> str:
    return f"{CHUNKER}-{settings.chunking.max_chars}"


def code_versions(settings: Settings) -> dict[str, str]:
    """By stage, in the pipeline's order."""
    return {
        "manifest": f"{DISCOVERY}-{digest(settings.limits.file_mb, settings.limits.text_mb)[:8]}",
        "documents": f"{READER}-{digest(settings.reading, failure_conditions(settings))[:8]}",
        "chunks": chunker_version(settings),
        "embeddings": settings.embedding.model or DEFAULT_MODEL,
    }
