"""Widening hits to their sections, within a budget of tokens."""

from bisect import bisect
from dataclasses import dataclass

from noesis_assets.domain.extract import Extract
from noesis_assets.domain.spending import likely_tokens
from noesis_assets.retrieval.hits import Hit
from noesis_assets.stages.workspace import Workspace


@dataclass(eq=False)
class Span:
    """A hit, and the characters of its document that stand for it."""

    hit: Hit
    document: Extract
    start: int
    end: int
    found_at: int = 0

    @property
    def text(self) -> str:
        return self.document.text[self.start : self.end]


def located(workspace: Workspace, hits: list[Hit]) -> list[Span]:
    ids = {hit.doc_id for hit in hits if hit.kind == "chunk"}
    rows = workspace.store.documents.get(ids, ["doc_id", "text", "title", "sections", "problem"])
    documents = {row["doc_id"]: Extract.from_row(row) for row in rows}
    spans = []
    for hit in hits:
        document = documents.get(hit.doc_id) if hit.kind == "chunk" else None
        if document and (start := _position(document, hit)) >= 0:
            spans.append(Span(hit, document, start, start + len(hit.text), start))
        else:  # a summary, or a passage of a text that has just been replaced
            spans.append(Span(hit, Extract(hit.text), 0, len(hit.text)))
    return spans


def _position(document: Extract, hit: Hit) -> int:
    """The same words may stand in several places."""
    text, line = document.text, hit.start_line or 1
    if own := [s for s in document.sections if s.lines and s.lines[0] <= line <= s.lines[1]]:
        return text.find(hit.text, own[0].start)
    return text.find(hit.text, len(text) - len(text.split("\n", line - 1)[-1]))


def widened(spans: list[Span], budget: int) -> list[Span]:
    """Each in turn gets its share of what is left, and takes in the later ones that it reaches."""
    done: list[Span] = []
    while spans:
        span, *spans = spans
        left = budget - sum(likely_tokens(other.text) for other in (*done, span, *spans))
        if span.document.sections:
            same = [other for other in (*done, *spans) if other.document is span.document]
            low, high = _section_around(span)
            low = max([low, *(other.end for other in done if other in same and other.end <= span.start)])
            high = min([high, *(other.start for other in done if other in same and other.start >= span.end)])
            _grow(span, low, high, left // min(len(spans) + 1, 3))
            for other in [
                other
                for other in spans
                if other in same and other.start < span.end and span.start < other.end
            ]:
                span.start, span.end = min(span.start, other.start), max(span.end, other.end)
                spans.remove(other)
        done.append(span)
    return done


def _section_around(span: Span) -> tuple[int, int]:
    starts = [*(section.start for section in span.document.sections), len(span.document.text)]
    index = bisect(starts, span.start)
    return starts[index - 1], starts[index]


def _grow(span: Span, low: int, high: int, tokens: int) -> None:
    """A line at a time, on each side in turn."""
    text, before = span.document.text, None
    while before != (span.start, span.end):
        before = span.start, span.end
        end = high if (found := text.find("\n", span.end + 1, high)) < 0 else found
        if end > span.end and (cost := likely_tokens(text[span.end : end])) <= tokens:
            span.end, tokens = end, tokens - cost
        start = max(low, text.rfind("\n", low, max(span.start - 1, low)) + 1)
        if start < span.start and (cost := likely_tokens(text[start : span.start])) <= tokens:
            span.start, tokens = start, tokens - cost
