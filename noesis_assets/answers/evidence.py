"""What an answer is written from: the relevant passages and, for a broad question, summaries."""

import re
from dataclasses import dataclass, replace

from noesis_assets.answers.widening import Span, located, widened
from noesis_assets.domain.spending import likely_tokens
from noesis_assets.reading.markup import MAX_HEADING
from noesis_assets.retrieval.filters import Filters
from noesis_assets.retrieval.hits import Hit, Results, place_of
from noesis_assets.retrieval.query import Query
from noesis_assets.retrieval.search import search, top_summaries
from noesis_assets.stages.workspace import Workspace

_PASSAGES, _SUMMARIES = 8, 4
_COVERED = 0.6  # of a question's telling words
_BROAD = re.compile(
    r"(?i)\b(?:overview|summar\w+|overall|in general|high.level|big picture|architecture|structured?|"
    r"organi[sz]ed|main (?:parts|components|topics|ideas|points)|purpose of|"
    r"what(?: is|'s| are| does| do) (?:this|these|it all))\b"
)
_GENERIC = re.compile(
    r"(?i)\b(?:give|tell|explain|describe|please|about|all|cover|contain|whole|project|repo|repository|"
    r"code(?:base)?|collection|docs|documents|documentation|files|folder|index|knowledge base|"
    r"a|an|the|this|of|me|is|are|do|does|how|what)\b"
)


@dataclass(frozen=True)
class Passage:
    number: int  # as the answer cites it
    place: str  # its path, with its lines or page
    kind: str
    doc_id: str
    source: str
    path: str
    heading: str
    start_line: int | None
    end_line: int | None
    page: int | None
    text: str


def gather_evidence(workspace: Workspace, question: str, filters: Filters) -> tuple[list[Passage], str]:
    """The best first. Also returns the search's notice."""
    settings, query = workspace.settings.ask, Query(question)

    def relevant(found: Results) -> list[Hit]:
        return [hit for hit in found.hits if _is_relevant(hit, query, settings.min_similarity)]

    found = search(workspace, question, 2 * _PASSAGES, filters=filters)
    hits = relevant(found)[:_PASSAGES]
    if found.hits and _BROAD.search(question):
        if re.search(r"\w", _GENERIC.sub("", _BROAD.sub("", question))):
            hits = relevant(search(workspace, question, _SUMMARIES, filters=filters, kind="summary")) + hits
        else:  # it asks about everything, and no word of it would find that
            hits = top_summaries(workspace, filters, _PASSAGES + _SUMMARIES) + hits
    spans = widened(located(workspace, _within(hits, settings.context_tokens)), settings.context_tokens)
    return [_passage(number, span) for number, span in enumerate(spans, 1)], found.notice


def _is_relevant(hit: Hit, query: Query, min_similarity: float) -> bool:
    text = f"{hit.heading} {hit.text}".lower()
    covered = sum(bool(re.search(rf"(?<![a-z]){re.escape(stem)}", text)) for stem in query.stems)
    return (
        hit.exact
        or (hit.similarity or -1) >= min_similarity
        or covered >= _COVERED * max(len(query.stems), 1)
    )


def _within(hits: list[Hit], budget: int) -> list[Hit]:
    """The best one counts in any case, if need be in part."""
    if hits and likely_tokens(hits[0].text) > budget:
        return [replace(hits[0], text=hits[0].text.encode()[: 3 * budget].decode(errors="ignore"))]
    spent = 0
    return [hit for hit in hits if (spent := spent + likely_tokens(hit.text)) <= budget]


def _passage(number: int, span: Span) -> Passage:
    hit, text = span.hit, span.text.strip("\n")
    first, last = hit.start_line, hit.end_line
    if span.document.sections and first is not None:
        first -= text.count(
            "\n", 0, span.found_at - span.start - (len(span.text) - len(span.text.lstrip("\n")))
        )
        last = first + text.count("\n")
    is_table = span.document.sections and hit.path.lower().endswith((".csv", ".tsv"))
    heading = span.document.text.lstrip()[:MAX_HEADING].partition("\n")[0] if is_table else hit.heading
    place = place_of(hit.path or hit.source, first, last, hit.page)
    return Passage(
        number, place, hit.kind, hit.doc_id, hit.source, hit.path, heading, first, last, hit.page, text
    )
