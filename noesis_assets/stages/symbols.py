"""The symbols stage: the code graph, linked from the outlines that were stored with the documents."""

from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.discovery.folder import COMPILE_COMMANDS
from noesis_assets.domain.results import Part, StageResult
from noesis_assets.parsing.languages import language_of
from noesis_assets.parsing.outline import FILE
from noesis_assets.resources.store.sql import equals, one_of
from noesis_assets.stages.graph_plan import FILES_AT_A_TIME, GraphPlan
from noesis_assets.stages.journal import GRAPH, TEXT, Journal
from noesis_assets.stages.workspace import Workspace


def bears_on_code(part: Part | None) -> bool:
    return not part or any(language_of(p) or p.endswith(("go.mod", COMPILE_COMMANDS)) for p in part.paths)


def reconcile_symbols(
    workspace: Workspace, source: Source, options: SyncOptions, journal: Journal
) -> StageResult:
    """A file's row loses its fingerprint with the first write, and gets the new one with the last."""
    if not bears_on_code(options.part):
        return StageResult()
    store, here = workspace.store, equals("source", source.name)
    plan = GraphPlan(workspace, source)
    plan.add_dependents()
    stale = list(plan.files) if options.rehash else plan.stale
    result = StageResult(problems=plan.problems)
    changed, symbols = _mend(workspace, plan, stale, here) if stale or plan.orphans else (set(), set())
    for path in changed & plan.files.keys():
        file = plan.files[path]
        if plan.stored.get(path, {}).get("outline_hash") != file["outline_hash"]:
            journal.note_part(file["doc_id"], path, GRAPH, "its code is new or changed", TEXT)
        else:
            journal.note_part(file["doc_id"], path, GRAPH, "a declaration that it uses came, went or changed")
    result.part = options.part and options.part.widened(paths=changed, symbols=symbols)
    result.counts.update(files_linked=len(stale), files_changed=len(changed))
    result.counts.update(symbols=store.symbols.count(here), edges=store.edges.count(here))
    return result


def _mend(workspace: Workspace, plan: GraphPlan, stale: list[str], here: str) -> tuple[set[str], set[str]]:
    """Returns the paths whose rows changed, and the symbols that went or whose edges changed."""
    store = workspace.store
    rows, gone = plan.symbol_changes(stale)
    changed = {row["path"] for row in (*rows, *gone) if row["kind"] != FILE}
    symbols = {row["symbol_id"] for row in gone}
    unmarked = [row | {"fingerprint": ""} for row in rows]
    if store.symbols.count(here):
        store.symbols.upsert(unmarked, one_of("symbol_id", symbols) if gone else None)
    else:
        store.symbols.append(unmarked)
    with workspace.progress("Linking", len(stale)) as advance:
        for paths, edges, ends in plan.edge_changes([*plan.orphans, *stale]):
            if paths:
                store.edges.replace(f"{here} AND {one_of('path', paths)}", edges)
            changed.update(paths)
            symbols |= ends
            advance(FILES_AT_A_TIME)
    store.symbols.upsert([row for row in rows if row["kind"] == FILE])
    return changed, symbols
