"""Summaries that need no model: signatures, doc comments, leading sentences and names."""

import os
import re
from collections.abc import Iterable

from noesis_assets.parsing.outline import CLASS, FILE, FUNCTION, NAMESPACE
from noesis_assets.parsing.places import is_legal_notice
from noesis_assets.reading.markup import without_front_matter
from noesis_assets.summaries.brief import Brief, Document, Part
from noesis_assets.summaries.nodes import FOLDER
from noesis_assets.summaries.reads import ANALYSIS, BASE, CALLEE, CALLER, HUB, MEMBER

_LEAD_CHARS = 300
_LIST_CHARS = 300
_OPENING = 6000  # characters of a document in which its lead is looked for
_SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)[.!?](?=\s|$)|[。！？]")
_NOT_PROSE = re.compile(r"#|[=\-~^*_]{3}|```|\||\.\. |:\w+:|!?\[[!^]|!\[|<|\{[{%]|\[[^\]]+\]:|.*[=\-~]{4}$")
_LINK = re.compile(r"!?\[([^\]\[]*)\](?:\([^)]*\)|\[[^\]]*\])")
_SCOPES = re.compile(r"(?:\w+(?:::|\.))*")
_README = re.compile(r"(?:readme|index|__init__|mod|lib|doc)\b", re.I)


def extract_summary(brief: Brief) -> str:
    node = brief.node
    if node.kind == FILE:
        return _code_file(brief) if node.symbol else _document(brief.document())
    if not node.symbol:
        return _folder(brief)
    heading, lead = node.symbol["signature"], leading_sentences(node.symbol["doc"])
    if node.kind in (ANALYSIS, FUNCTION):
        heading = f"{heading} {node.symbol['trivial'] or ''}".strip()
        facts = (
            _listed("Calls", brief.named(CALLEE, HUB), node.name),
            _listed("Called by", brief.named(CALLER), node.name),
        )
    elif node.kind == CLASS:
        facts = _listed("Extends", brief.named(BASE)), _listed("Methods:", brief.named(MEMBER))
    else:
        heading, facts = f"{NAMESPACE} {node.name}", (_listed("Holds", brief.parts), "")
    return "\n".join(filter(None, (lead, heading or node.name, *facts)))


def leading_sentences(text: str, limit: int = _LEAD_CHARS) -> str:
    if len(text) <= limit:
        return text
    ends = [end.end() for end in _SENTENCE_END.finditer(text, 0, limit + 1) if end.end() <= limit]
    return text[: ends[-1]] if ends else f"{text[:limit].rpartition(' ')[0] or text[:limit]}…"


def _listed(label: str, parts: Iterable[Part], beside: str = "") -> str:
    """Names are given as they would be written `beside` a symbol, without the scopes that it shares."""

    def shortened(name: str) -> str:
        shared = _SCOPES.match(os.path.commonprefix([name, beside]))  # noqa: RUF071
        return name[shared.end() :] if shared else name

    return _enumerated(label, (shortened(part.name) for part in parts))


def _enumerated(label: str, names: Iterable[str]) -> str:
    unique, size = list(dict.fromkeys(names)), 0
    shown: list[str] = []
    for name in unique:
        if (size := size + len(name) + 2) > _LIST_CHARS and shown:
            break
        shown.append(name[:_LIST_CHARS])
    more = f" and {len(unique) - len(shown)} more" if len(shown) < len(unique) else ""
    return f"{label} {', '.join(shown)}{more}." if shown else ""


def _code_file(brief: Brief) -> str:
    symbol = brief.node.symbol or {}
    parts = [*brief.named(CLASS), *brief.named(FUNCTION)]
    shared = os.path.commonprefix([part.name for part in parts])  # noqa: RUF071
    facts = leading_sentences(symbol["doc"]), _listed("Defines", parts, shared)
    if any(facts):
        return "\n".join(filter(None, facts))
    code = re.sub(r"\A/\*.*?\*/", "", brief.code(), flags=re.S).strip() or brief.code()
    return leading_sentences(" ".join(code.split())) or "No code."


def _document(document: Document) -> str:
    opening = document.plain(_OPENING)
    if not document.is_prose or document.is_data:
        blocks = [block for block in opening.split("\n\n") if not is_legal_notice(block)]
        return leading_sentences(" ".join((" ".join(blocks) or opening).split()))
    extract = document.extract
    paragraphs = (" ".join(block.split()) for block in re.split(r"\n\s*\n", _body(extract.text)))
    prose = (_LINK.sub(r"\1", text) for text in paragraphs if text and not _NOT_PROSE.match(text))
    lead = ""
    while len(lead) < _LEAD_CHARS / 3 and (paragraph := next(prose, None)):
        lead = f"{lead} {paragraph}".strip()
    title = extract.sections[0].heading
    headings = _enumerated("Sections:", (s.heading for s in extract.sections if s.heading not in ("", title)))
    lead = leading_sentences(lead or ("" if title else " ".join(opening.split())))
    return "\n".join(filter(None, (f"{title}: {lead}" if title and lead else title or lead, headings)))


def _body(text: str) -> str:
    """The opening, without front matter, code blocks and heading lines."""
    opening = without_front_matter(text.lstrip()[: 4 * _OPENING])
    return re.sub(r"(?ms)^ {0,3}```.*?(?:^ {0,3}```|\Z)|^#+ [^\n]*|<!--.*?-->", "\n", opening)


def _folder(brief: Brief) -> str:
    about = next((part.text for part in brief.named(FILE) if _README.match(part.name)), "")
    lead = "" if about.startswith("Defines ") else about.partition("\n")[0]
    facts = lead, _listed("Folders:", brief.named(FOLDER)), _listed("Files:", brief.named(FILE))
    return "\n".join(filter(None, facts))
