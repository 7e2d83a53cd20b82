"""The two summary stages: functions, classes and namespaces; then files, folders and the source."""

from collections.abc import Collection, Iterable

from noesis_assets.config.settings import EXTRACTIVE
from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.errors import Overtaken, WrongModel
from noesis_assets.domain.results import Part, Problem, StageResult
from noesis_assets.resources.store.sql import equals, one_of
from noesis_assets.resources.store.store import Store
from noesis_assets.stages.journal import Journal
from noesis_assets.stages.llm_calls import LlmCalls
from noesis_assets.stages.llm_choice import note_endpoint, writer_to_use
from noesis_assets.stages.summary_causes import entry_for
from noesis_assets.stages.summary_inputs import BranchInputs, NeighbourInputs, SummaryInputs
from noesis_assets.stages.summary_plan import Change, SummaryPlan
from noesis_assets.stages.symbols import bears_on_code
from noesis_assets.stages.workspace import Workspace
from noesis_assets.summaries.nodes import SYMBOL_LEVELS, TREE_LEVELS, Node
from noesis_assets.summaries.reads import ANALYSIS

_MOST_BRANCHES = 1000  # files; past that, little is gained over reading every row


def reconcile_symbol_summaries(
    workspace: Workspace, source: Source, options: SyncOptions, journal: Journal
) -> StageResult:
    here, part = equals("source", source.name), options.part
    tables = workspace.store.symbols, workspace.store.analyses, workspace.store.summaries
    if not bears_on_code(part) or not any(
        table.count(f"{here} AND {one_of('kind', SYMBOL_LEVELS)}") for table in tables
    ):
        return StageResult()
    given = workspace, source.name, writer_to_use(workspace)
    inputs = NeighbourInputs(*given, part) if part else SummaryInputs(*given)
    return _Stage(workspace, inputs, SYMBOL_LEVELS, journal, part).run(options.rehash)


def reconcile_file_summaries(
    workspace: Workspace, source: Source, options: SyncOptions, journal: Journal
) -> StageResult:
    inputs = _tree_inputs(workspace, source.name, writer_to_use(workspace), options.part)
    return _Stage(workspace, inputs, TREE_LEVELS, journal, options.part).run(options.rehash)


def _tree_inputs(workspace: Workspace, source: str, writer: str, part: Part | None) -> SummaryInputs:
    if part and len(part.paths) <= _MOST_BRANCHES:
        return BranchInputs(workspace, source, writer, part.paths)
    return SummaryInputs(workspace, source, writer)


class _Stage:
    """First publishes all that is free and marks the rest stale. Only then does it pay, level by level."""

    def __init__(
        self,
        workspace: Workspace,
        inputs: SummaryInputs,
        levels: Collection[str],
        journal: Journal,
        part: Part | None,
    ) -> None:
        self._workspace = workspace
        self._store = workspace.store
        self._source = inputs.source
        self._levels = levels
        self._journal = journal
        self._writer = inputs.writer
        self._plan = SummaryPlan(workspace, inputs)
        self._names = {node_id: row["name"] or row["path"] for node_id, row in self._plan.rows.items()}
        self._result = StageResult(part=part)
        self._result.counts.update(written=0, llm_calls=0, llm_tokens=0)

    def run(self, rehash: bool) -> StageResult:
        result, calls = self._result, LlmCalls(self._workspace, self._writer, self._result)
        try:
            self._reconcile(calls, trusting=not rehash)
        except Overtaken:
            result.problems.append(Problem(self._source, "", "its summaries wait for the next sync"))
        if isinstance(calls.error, WrongModel):
            raise calls.error
        if calls.error:
            result.problems = [Problem(self._source, "", str(calls.error), detail=calls.error.detail)]
        own = f"{equals('source', self._source)} AND {one_of('kind', self._levels)}"
        stale = self._store.summaries.arrow(["stale"], own)["stale"].to_pylist()
        result.counts.update(summaries=len(stale), stale=sum(stale))
        return result

    def _reconcile(self, calls: LlmCalls, trusting: bool) -> None:
        plan, is_first = self._plan, self._levels is SYMBOL_LEVELS
        waves = plan.inputs.symbol_waves() if is_first else plan.inputs.tree_waves()
        if self._writer != EXTRACTIVE:
            _restore_replies(self._store, plan.published_replies)
        free = LlmCalls(self._workspace, self._writer, self._result, may_pay=False)
        orphans = plan.drop_others(waves, self._levels)
        self._publish_all(plan.changes(waves, free, trusting), orphans)
        due = [[node for node in wave if plan.rows[node.node_id]["stale"]] for wave in waves]
        if any(due):
            if is_first:
                self._mark_tree_stale(free)
            note_endpoint(self._workspace, self._writer)
            self._pay(waves, sum(map(len, due)), calls)

    def _pay(self, waves: list[list[Node]], total: int, calls: LlmCalls) -> None:
        with self._workspace.progress("Summarizing", total) as advance:
            for changes in self._plan.changes(waves, calls, advance=advance):
                self._publish(changes)

    def _mark_tree_stale(self, free: LlmCalls) -> None:
        """The levels above would otherwise pass for current while this stage waits for the LLM."""
        plan, part = self._plan, self._result.part
        if part:
            plan = SummaryPlan(
                self._workspace, _tree_inputs(self._workspace, self._source, self._writer, part)
            )
        pages = plan.changes(plan.inputs.tree_waves(), free)
        ids = [
            c.node.node_id for page in pages for c in page if c.old and c.new["stale"] and not c.old["stale"]
        ]
        self._store.summaries.update(one_of("node_id", ids), stale=True)

    def _publish_all(self, pages: Iterable[list[Change]], orphans: set[str]) -> None:
        """Gathers the waves, so that a small edit is one commit."""
        gathered: list[Change] = []
        for changes in pages:
            gathered += changes
            if len(gathered) > 10_000:
                self._publish(gathered)
                gathered = []
        self._publish(gathered, orphans)

    def _publish(self, changes: list[Change], orphans: Collection[str] = ()) -> None:
        if part := self._result.part:
            self._result.part = part.widened((c.node.doc_id for c in changes), (c.node.path for c in changes))
        for change in changes:
            if change.error:
                self._result.problems.append(
                    Problem(self._source, change.node.path, str(change.error), detail=change.error.detail)
                )
            if entry := entry_for(change, self._names):
                self._journal.note(entry)
                self._result.counts["written"] += not change.new["stale"]
        for table in (self._store.analyses, self._store.summaries):
            rows = [c.new for c in changes if (c.node.kind == ANALYSIS) == (table is self._store.analyses)]
            gone = [
                node_id
                for node_id in orphans
                if node_id.endswith(ANALYSIS) == (table is self._store.analyses)
            ]
            if rows or gone:
                table.replace(one_of("node_id", [*gone, *(row["node_id"] for row in rows)]), rows)


def _restore_replies(store: Store, published: dict[str, str]) -> None:
    """Puts back the stored replies that were lost, from the summaries that they went into."""
    lost = published.keys() - {row["key"] for row in store.replies.get(published, ["key"])}
    store.replies.append([{"key": key, "doc_id": "", "text": published[key]} for key in lost])
