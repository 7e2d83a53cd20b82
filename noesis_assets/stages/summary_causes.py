"""Why a summary was written, told from the inputs that its old and its new row record."""

import json
from collections.abc import Mapping

from noesis_assets.domain.spending import Spend
from noesis_assets.parsing.outline import FILE
from noesis_assets.stages.journal import TEXT, Entry, part_of
from noesis_assets.stages.summary_plan import Change
from noesis_assets.summaries.reads import ANALYSIS, OWN

_CAUSES_NAMED = 3


def entry_for(change: Change, old_names: Mapping[str, str]) -> Entry | None:
    """None if nothing was redone or paid. `old_names` has those of the nodes that may have gone."""
    node, old, new = change.node, change.old, change.new
    is_same = old is not None and all(old[column] == new[column] for column in ("text", "replies", "writer"))
    if (new["stale"] or is_same) and change.cost == Spend():
        return None
    cause, after = _cause(change, old_names)
    kind = ANALYSIS if node.kind == ANALYSIS else f"{node.kind} summary"
    cause = f"{cause}; not finished" if new["stale"] else cause
    return Entry(node.node_id, kind, node.doc_id, node.path, cause, after, node.name, change.cost)


def _cause(change: Change, old_names: Mapping[str, str]) -> tuple[str, str]:
    node, old, new = change.node, change.old, change.new
    text = part_of(node.doc_id, TEXT) if node.doc_id else ""
    if new["stale"] or not old or not old["fingerprint"]:
        return "it had no current summary", text
    if old["fingerprint"].partition(":")[0] != new["fingerprint"].partition(":")[0]:
        return "the LLM or its settings changed", ""
    before, now = json.loads(old["inputs"]), json.loads(new["inputs"])
    names = {read.node_id: read.name for read in node.inputs}
    found = []
    for key in sorted(
        before.keys() | now.keys(), key=lambda key: (not key.startswith(OWN), key not in now, key)
    ):
        if before.get(key) != now.get(key):
            role, _, node_id = key.rpartition(" ")
            name = names.get(node_id) or old_names.get(node_id.removesuffix(f"/{ANALYSIS}"), "")
            verb = "went" if key not in now else "came" if key not in before else "changed"
            found.append(
                (f"its {role} {verb}" if role == OWN or not name else f"{role} {name} {verb}", node_id)
            )
    if not found:
        return "its text changed" if node.kind == FILE and not node.symbol else "its code changed", text
    more = f", and {len(found) - _CAUSES_NAMED} more" if len(found) > _CAUSES_NAMED else ""
    return ", ".join(cause for cause, _ in found[:_CAUSES_NAMED]) + more, found[0][1]
