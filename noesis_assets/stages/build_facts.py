"""Finding a source's compile_commands.json and go.mod files."""

from collections.abc import Collection

from noesis_assets.config.source import Source
from noesis_assets.discovery.folder import COMPILE_COMMANDS, compile_commands_in
from noesis_assets.domain.results import Problem
from noesis_assets.graph.build_files import BuildFacts, go_module, include_paths
from noesis_assets.parsing.languages import Family, language_of
from noesis_assets.reading.decoding import decode
from noesis_assets.resources.store.sql import equals
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.workspace import Workspace


def build_facts(
    workspace: Workspace, source: Source, code: Collection[str]
) -> tuple[BuildFacts, list[Problem]]:
    families = {language.family for path in code if (language := language_of(path))}
    facts = BuildFacts()
    for row in _indexed(workspace, source, "go.mod") if Family.GO in families else ():
        if module := go_module(row["text"]):
            facts.go_modules.setdefault(module, row["path"].rpartition("/")[0])
    try:
        if Family.C in families and (text := _compile_commands(workspace, source)):
            facts.include_paths = include_paths(text, code)
    except (OSError, ValueError) as error:
        reason = "cannot be read as compile commands, so includes are found by their names alone"
        return facts, [Problem(source.name, COMPILE_COMMANDS, reason, behind=isinstance(error, OSError))]
    return facts, []


def _compile_commands(workspace: Workspace, source: Source) -> str | None:
    if not source.is_folder:
        return next((row["text"] for row in _indexed(workspace, source, COMPILE_COMMANDS)), None)
    file = compile_commands_in(source.root)
    return decode(file.read_bytes()) if file else None


def _indexed(workspace: Workspace, source: Source, name: str) -> list[Row]:
    """The highest first."""
    where = f"{equals('source', source.name)} AND (path = '{name}' OR ends_with(path, '/{name}'))"
    return sorted(
        workspace.store.documents.rows(["path", "text"], where),
        key=lambda row: (len(row["path"]), row["path"]),
    )
