"""What each stage's output depends on, besides its input. Raise a number when a change alters that output."""

from noesis_assets.config.settings import DEFAULT_MODEL, DEFAULT_TENANT, EXTRACTIVE, Settings
from noesis_assets.domain.hashing import digest
from noesis_assets.resources.converter.ocr import has_ocr

DISCOVERY = 1
READER = 1
PARSER = 2  # with the grammars and the query files
CHUNKER = 1
LINKER = 2
EXTRACTION = 1
PROMPTS = 1


def failure_conditions(settings: Settings) -> str:
    """A file that failed to convert is tried again when this changes."""
    return digest(settings.limits, has_ocr())


def chunker_version(settings: Settings) -> str:
    return f"{CHUNKER}-{settings.chunking.max_chars}"


def summary_version(settings: Settings, writer: str) -> str:
    """Extraction has a say under an LLM too, since it writes what is trivial."""
    prompts = (writer, PROMPTS, settings.llm.max_input_chars) if writer != EXTRACTIVE else ()
    return digest(EXTRACTION, *prompts)[:8]


def code_versions(settings: Settings) -> dict[str, str]:
    """By stage. Dagster has one for all of an asset's partitions, so it names each tenant that differs."""
    models = {t: settings.embedding_of(t).model or DEFAULT_MODEL for t in (DEFAULT_TENANT, *settings.tenants)}
    usual, writer = models[DEFAULT_TENANT], settings.llm.model or EXTRACTIVE
    model = ", ".join([usual, *sorted(f"{t}: {own}" for t, own in models.items() if own != usual)])
    summaries = f"{writer}-{summary_version(settings, writer)}" if settings.summaries.enabled else "off"
    return {
        "manifest": f"{DISCOVERY}-{digest(settings.limits.file_mb, settings.limits.text_mb)[:8]}",
        "documents": f"{READER}.{PARSER}-{digest(settings.reading, failure_conditions(settings))[:8]}",
        "chunks": chunker_version(settings),
        "embeddings": model,
        "symbols": str(LINKER),
        "symbol_summaries": summaries,
        "file_summaries": summaries,
        "summary_embeddings": model,
    }
