"""Hybrid scores. docs/search.md says what each part is for, and docs/benchmarks.md what it adds."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain
from math import log, sqrt

import numpy as np

from noesis_assets.retrieval.candidates import Candidates, Scores
from noesis_assets.retrieval.hits import heading_of
from noesis_assets.retrieval.query import Query

_TOP_DOCUMENTS = 5  # that give feedback
_RARE = 3  # passages
_OPENING_LINES = 5
_LONG_QUERY = 10  # telling words


@dataclass(frozen=True)
class Weights:
    passage: float = 0.4
    summary: float = 0.2
    keywords: float = 0.3
    coverage: float = 0.3
    heading: float = 0.3
    rare_word: float = 0.5
    like_the_top: float = 0.4
    words_of_the_top: float = 0.3
    by_length: bool = True


WEIGHTS = Weights()


def hybrid_scores(found: Candidates, query: Query, weights: Weights) -> Scores:
    """Scores are added, each scaled to its own range. Unlike ranks, that keeps a clear lead clear."""
    _, document = np.unique([row["doc_id"] or row["path"] for row in found.rows], return_inverse=True)
    meaning, spread = _meaning(found, weights)
    # The words of a short query are often not the document's. Those of a long one seldom match by chance.
    trust = min(len(query.stems) / _LONG_QUERY, 1.3) if weights.by_length else 1
    words, has_rare_word = _words(found, query, document, weights)
    scores = meaning + trust * words + weights.rare_word * has_rare_word + found.exactness.bonus
    order = np.argsort(-scores, kind="stable")
    top = order[np.sort(np.unique(document[order], return_index=True)[1])[:_TOP_DOCUMENTS]]
    votes = 1 / np.arange(1, len(top) + 1)
    votes /= votes.sum()
    likeness = found.vectors @ (votes @ found.vectors[top])
    like_the_top = np.where(np.isnan(found.similarity), 0, likeness - likeness.max()) / spread
    feedback = weights.like_the_top * like_the_top + weights.words_of_the_top * _shared_words(
        found.texts, document, top, votes
    )
    return np.asarray(scores + trust * feedback)


def _meaning(found: Candidates, weights: Weights) -> tuple[Scores, float]:
    """Also returns the range of similarities that counts as 1."""
    known = np.sort(found.similarity[~np.isnan(found.similarity)])[::-1][: found.depth]
    floor = known[-1] if len(known) == found.depth else min(0, *known) if len(known) else 0
    spread = max(known[0] - floor, 1e-3) if len(known) else 1
    # A passage with no vector is taken to be as near as its words suggest, or archived text could never lead.
    own = np.where(np.isnan(found.similarity), _keywords(found), (found.similarity - floor) / spread)
    if not (near := found.summary_similarity):
        return (weights.passage + weights.summary) * own, spread
    least = min(near.values())
    summary = (np.array([near.get(row["doc_id"], least) for row in found.rows]) - floor) / spread
    # A summary leaves out most of a long document, so past the opening it can only add.
    is_opening = np.array([row["start_line"] <= _OPENING_LINES for row in found.rows])
    summary = np.where(is_opening & ~np.isnan(found.similarity), summary, np.maximum(own, summary))
    return weights.passage * own + weights.summary * summary, spread


def _keywords(found: Candidates) -> Scores:
    matched = found.keyword[found.keyword > 0]
    floor = matched.min() if len(matched) >= found.depth and np.ptp(matched) else 0
    return _scaled(np.maximum(found.keyword - floor, 0))


def _words(found: Candidates, query: Query, document: np.ndarray, weights: Weights) -> tuple[Scores, Scores]:
    """A document's other candidates count too, since a question's words are often spread over them."""
    headings = [heading_of(row).lower() for row in found.rows]
    in_text, in_heading = (
        np.array([[stem in text for stem in query.stems] for text in part], dtype=np.float64)
        for part in (found.texts, headings)
    )
    has = np.maximum(in_text, in_heading)
    rarity = np.log(1 + len(has) / (has.sum(axis=0) + 1))
    own = _keywords(found)
    # Any passage with a word this rare is among the best by keyword, so the candidates tell how rare it is.
    has_rare_word = has[:, has.sum(axis=0) <= _RARE].any(axis=1) & (found.keyword > 0)
    return np.asarray(
        weights.keywords * (own + _best_of_document(own, document)) / 2
        + weights.coverage * _scaled(_best_of_document(has, document) @ rarity)
        + weights.heading * in_heading.sum(axis=1) / max(len(query.stems), 1)
    ), has_rare_word / max(len(query.stems), 1)


def _shared_words(texts: list[str], document: np.ndarray, top: np.ndarray, votes: Scores) -> Scores:
    """How much of the rarer vocabulary of the top documents each other document has."""
    words: list[set[str]] = [set() for _ in range(document.max() + 1)]
    for index, text in zip(document, texts, strict=True):
        words[index].update(text.split())
    counts = Counter(chain.from_iterable(words))
    shared = np.zeros((len(words), len(top)))
    for column, leader in enumerate(document[top]):
        rarity = {word: log(len(words) / counts[word]) ** 2 for word in words[leader] if counts[word] > 1}
        shared[:, column] = [
            sum(map(rarity.__getitem__, rarity.keys() & own)) / sqrt(len(own) * len(words[leader]) + 1)
            for own in words
        ]
    voters = votes * (np.arange(len(words))[:, None] != document[top])
    return _scaled(((shared * voters).sum(axis=1) / np.maximum(voters.sum(axis=1), 1e-9))[document])


def _best_of_document(values: Scores, document: np.ndarray) -> Scores:
    best = np.zeros((document.max() + 1, *values.shape[1:]))
    np.maximum.at(best, document, values)
    return np.asarray(best[document])


def _scaled(values: Scores) -> Scores:
    return values / most if (most := values.max()) > 0 else values
