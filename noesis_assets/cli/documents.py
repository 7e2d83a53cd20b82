"""`noesis doc` and `noesis export`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from noesis_assets.cli.terminal import Terminal, counted, one_line
from noesis_assets.cli.wiring import command, filter_options, group, own_caller
from noesis_assets.domain.errors import UsageError
from noesis_assets.domain.states import Mode

if TYPE_CHECKING:
    from noesis_assets.stages.workspace import Workspace


@group()
def doc() -> None:
    """List, read and label documents.

    DOC is a doc_id, a path relative to its source, or SOURCE:path.
    """


@command("list")
@filter_options
def list_(workspace: Workspace, terminal: Terminal, **filters: tuple[str, ...]) -> None:
    """List the documents."""
    from noesis_assets.api import Noesis
    from noesis_assets.retrieval.filters import Filters

    documents = Noesis.on(workspace).documents(Filters(**filters))
    terminal.json(documents)
    rows = [(d["source"], d["path"], d["state"], ", ".join(d["tags"])) for d in documents]
    terminal.table(["SOURCE", "PATH", "STATE", "TAGS"], rows)


@command()
@click.argument("doc")
def show(workspace: Workspace, terminal: Terminal, doc: str) -> None:
    """Show a document's metadata and text."""
    from noesis_assets.api import Noesis

    document = Noesis.on(workspace).document(doc)
    terminal.json(document)
    text = document.pop("text")
    for name, value in (document | {"tags": ", ".join(document["tags"])}).items():
        if value:
            terminal.line(f"{name:<15}{one_line(value)}", "cyan")
    terminal.line(f"\n{text}")


@command()
@click.argument("doc")
@click.argument("tags", nargs=-1, required=True)
def tag(workspace: Workspace, terminal: Terminal, doc: str, tags: tuple[str, ...]) -> None:
    """Add tags to a document. They follow it through edits and moves."""
    _edit(workspace, terminal, doc, add_tags=tags)


@command()
@click.argument("doc")
@click.argument("tags", nargs=-1, required=True)
def untag(workspace: Workspace, terminal: Terminal, doc: str, tags: tuple[str, ...]) -> None:
    """Take tags off a document."""
    _edit(workspace, terminal, doc, remove_tags=tags)


@command("set")
@click.argument("doc")
@click.option("--category", help="An empty value clears it.")
@click.option("--type", "doc_type", help="An empty value clears it.")
@click.option(
    "--mode", type=click.Choice([mode.value for mode in Mode]), help="Its source is synced at once."
)
def set_(workspace: Workspace, terminal: Terminal, doc: str, mode: str | None, **labels: str | None) -> int:
    """Set a document's category, type or mode."""
    if not mode and all(value is None for value in labels.values()):
        raise UsageError("Give --category, --type or --mode.")
    return _edit(workspace, terminal, doc, mode=mode and Mode(mode), **labels)


@command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@filter_options
def export(workspace: Workspace, terminal: Terminal, folder: Path, **filters: tuple[str, ...]) -> None:
    """Write the documents to a folder, as Markdown and JSON."""
    from noesis_assets.retrieval.export import export
    from noesis_assets.retrieval.filters import Filters

    workspace.require_index()
    count = export(workspace, folder, Filters(**filters))
    terminal.json({"folder": str(folder.resolve()), "documents": count})
    terminal.line(f"Exported {counted(count, 'document')} to {folder}.")


def _edit(workspace: Workspace, terminal: Terminal, doc: str, **changes: Any) -> int:
    from noesis_assets.retrieval.catalog import METADATA, locate
    from noesis_assets.stages.edits import Edit, edit_document
    from noesis_assets.syncing.publishing import publish_now

    behind = edit_document(workspace, doc, Edit(**changes), own_caller(), publish_now)
    found = locate(doc, [workspace.store.documents], METADATA)
    terminal.json(found)
    row = found["path"], ", ".join(found["tags"]), found["category"], found["doc_type"], found["mode"]
    terminal.table(["PATH", "TAGS", "CATEGORY", "TYPE", "MODE"], [row])
    terminal.problems(behind)
    return 1 if behind else 0


for _command in (list_, show, tag, untag, set_):
    doc.add_command(_command)
