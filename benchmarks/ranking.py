"""nDCG@10 by document, through the product and with stock LanceDB on the same model.

python -m benchmarks.ranking SET... [--keep FOLDER] [--ablate]

A SET is a folder in BEIR layout, with corpus.jsonl, queries.jsonl, and qrels.tsv or qrels/test.tsv. A
document that is a Python definition is written as a .py file, and any other as Markdown. Stock LanceDB gets
one row a document, and its default settings. With --keep, the indexes stay in that folder for the next run.
"""

import argparse
import json
import math
import re
import statistics
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import fields, replace
from pathlib import Path
from unittest import mock

import lancedb
from lancedb.index import FTS

from noesis_assets import Noesis
from noesis_assets.config.settings import DEFAULT_MODEL
from noesis_assets.resources.embedder.local import LocalEmbedder
from noesis_assets.retrieval import ranking
from noesis_assets.retrieval.query import Query

Ranker = Callable[[str], Iterable[str]]
_HITS = 25  # passages, which come from ten documents or more


class JudgedSet:
    def __init__(self, folder: Path) -> None:
        self.corpus = [json.loads(line) for line in (folder / "corpus.jsonl").open()]
        self.grades: dict[str, dict[str, int]] = defaultdict(dict)
        for line in next(folder.glob("qrels*.tsv"), folder / "qrels/test.tsv").open():
            query, document, grade = line.split()
            if grade.isdigit() and int(grade):
                self.grades[query][document] = int(grade)
        queries = map(json.loads, (folder / "queries.jsonl").open())
        self.queries = {query["_id"]: query["text"] for query in queries if query["_id"] in self.grades}

    def ndcg(self, rank: Ranker) -> float:
        def gain(grades: list[int]) -> float:
            return sum(grade / math.log2(place + 2) for place, grade in enumerate(grades[:10]))

        return statistics.mean(
            gain([self.grades[key].get(found, 0) for found in dict.fromkeys(rank(text))])
            / gain(sorted(self.grades[key].values(), reverse=True))
            for key, text in self.queries.items()
        )


def stock_rankers(judged: JudgedSet, folder: Path) -> dict[str, Ranker]:
    model, database = LocalEmbedder(DEFAULT_MODEL, folder, None), lancedb.connect(folder / "stock")
    if not (folder / "stock/documents.lance").exists():
        texts = [f"{document.get('title', '')} {document['text']}".strip() for document in judged.corpus]
        # Stock pipelines cut a text off at the model's window.
        with mock.patch(
            "noesis_assets.resources.embedder.local.blend",
            lambda vectors, _: vectors[0] / math.hypot(*vectors[0]),
        ):
            vectors = model.embed(texts).vectors
        rows = [
            {"id": d["_id"], "text": t, "vector": v}
            for d, t, v in zip(judged.corpus, texts, vectors, strict=True)
        ]
        database.create_table("documents", rows).create_index("text", config=FTS())
    table = database.open_table("documents")
    queries = {
        "stock vector": lambda text: table.search(model.embed([text]).vectors[0]),
        "stock keyword": lambda text: table.search(text.replace('"', " "), query_type="fts"),
        "stock hybrid": lambda text: (
            table.search(query_type="hybrid")
            .vector(model.embed([text]).vectors[0])
            .text(text.replace('"', " "))
        ),
    }
    return {
        name: lambda text, query=query: query(text).limit(10).to_arrow()["id"].to_pylist()
        for name, query in queries.items()
    }


def product_ranker(judged: JudgedSet, noesis: Noesis, folder: Path) -> Ranker:
    (folder / "docs").mkdir(exist_ok=True)
    for number, document in enumerate(judged.corpus):
        title, text = document.get("title"), document["text"]
        file = folder / f"docs/doc{number}.{'py' if re.match(r'(async )?def |class ', text) else 'md'}"
        if not file.exists():
            file.write_text(f"# {title}\n\n{text}\n" if title else f"{text}\n")
    assert noesis.sync(folder / "docs").complete
    return lambda text: (
        judged.corpus[int(Path(hit.path).stem[3:])]["_id"] for hit in noesis.search(text, k=_HITS).hits
    )


def measure(judged: JudgedSet, folder: Path, ablate: bool) -> dict[str, float]:
    scores = {name: judged.ndcg(rank) for name, rank in stock_rankers(judged, folder).items()}
    best = max(scores.values())
    with Noesis(folder) as noesis:
        rank = product_ranker(judged, noesis, folder)
        scores["Noesis"] = judged.ndcg(rank)
        scores["against the best stock"] = scores["Noesis"] / best
        for part in fields(ranking.Weights) if ablate else ():
            with mock.patch.object(ranking, "WEIGHTS", replace(ranking.WEIGHTS, **{part.name: 0})):
                scores[f"without {part.name}"] = judged.ndcg(rank)
        if ablate:
            with mock.patch.object(Query, "literals", []):
                scores["without exact matches"] = judged.ndcg(rank)
    return scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sets", type=Path, nargs="+")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--ablate", action="store_true")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for given in arguments.sets:
            (folder := (arguments.keep or Path(scratch)) / given.name).mkdir(parents=True, exist_ok=True)
            for name, score in measure(JudgedSet(given), folder, arguments.ablate).items():
                print(f"{given.name}: {name} {score:.3f}", flush=True)


if __name__ == "__main__":
    main()
