"""Blanking the summaries that were written from a document that is being forgotten."""

import json
from collections import defaultdict
from collections.abc import Collection

from noesis_assets.config.settings import EXTRACTIVE
from noesis_assets.domain.reach import reach
from noesis_assets.resources.store import schemas
from noesis_assets.resources.store.sql import equals, one_of, quote
from noesis_assets.resources.store.store import Store
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.summary_plan import content_columns
from noesis_assets.summaries.reads import ANALYSIS, analysis_id
from noesis_assets.summaries.writing import Written


def blank_summaries(store: Store, source: str, doc_ids: Collection[str]) -> None:
    """Call it while the documents' own symbols and summaries are still there, to trace the others from."""
    here = equals("source", source)
    tables = store.summaries, store.analyses
    rows = {row["node_id"]: row for table in tables for row in table.rows(schemas.ANALYSES.names, here)}
    symbols = store.symbols.rows(["symbol_id", "doc_id"], here)
    own = {row["symbol_id"] for row in symbols if row["doc_id"] in doc_ids}
    own |= {node_id for node_id, row in rows.items() if row["doc_id"] in doc_ids}
    # A header's comments stand in the symbols that it declares, which other files define.
    declared = store.symbols.values(
        "symbol_id", f"{here} AND array_has_any(declared_in, [{_listed(doc_ids)}])"
    )
    # What a stale summary was written from is no longer known.
    stale = {node_id for node_id, row in rows.items() if row["stale"]}
    tainted = _with_readers(rows, {*own, *declared, *stale, *map(analysis_id, own | declared)})
    for table in tables:
        blank: list[Row] = [
            row
            | content_columns(node_id, Written("", EXTRACTIVE, {}))
            | {"stale": True, "fingerprint": "", "inputs": "{}"}
            for node_id in tainted
            if (row := rows.get(node_id)) and (row["kind"] == ANALYSIS) == (table is store.analyses)
        ]
        table.replace(one_of("node_id", (row["node_id"] for row in blank)), blank)
    store.symbols.update(one_of("symbol_id", declared), doc="")


def _listed(values: Collection[str]) -> str:
    return ", ".join(map(quote, values))


def _with_readers(rows: dict[str, Row], start: set[str]) -> set[str]:
    readers = defaultdict(list)
    for node_id, row in rows.items():
        for key in json.loads(row["inputs"]):
            readers[key.rpartition(" ")[2]].append(node_id)
    return reach(start, readers.__getitem__)
