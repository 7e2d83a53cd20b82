"""`noesis doc` and `noesis export`."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from noesis_assets.cli.terminal import Terminal, counted, one_line
from noesis_assets.cli.wiring import command, filter_options, group
from noesis_assets.domain.errors import UsageError

if TYPE_CHECKING:
    from noesis_assets.stages.labels import Labels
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
    from noesis_assets.retrieval.catalog import list_documents
    from noesis_assets.retrieval.filters import Filters

    documents = list_documents(workspace, Filters(**filters))
    terminal.json(documents)
    rows = [(d["source"], d["path"], d["state"], ", ".join(d["tags"])) for d in documents]
    terminal.table(["SOURCE", "PATH", "STATE", "TAGS"], rows)


@command()
@click.argument("doc")
def show(workspace: Workspace, terminal: Terminal, doc: str) -> None:
    """Show a document's metadata and text."""
    from noesis_assets.retrieval.catalog import read_document

    workspace.require_index()
    document = read_document(workspace, doc)
    terminal.json(document)
    text = document.pop("text")
    for name, value in (document | {"tags": ", ".join(document["tags"])}).items():
        if value:
            terminal.line(f"{name:<13}{one_line(value)}", "cyan")
    terminal.line(f"\n{text}")


@command()
@click.argument("doc")
@click.argument("tags", nargs=-1, required=True)
def tag(workspace: Workspace, terminal: Terminal, doc: str, tags: tuple[str, ...]) -> None:
    """Add tags to a document. They follow it through edits and moves."""
    if not all(tag.strip() and tag.isprintable() for tag in tags):
        raise UsageError("A tag must be printable text, and not empty.")
    _relabel(workspace, terminal, doc, lambda old: old._replace(tags=tuple(sorted({*old.tags, *tags}))))


@command()
@click.argument("doc")
@click.argument("tags", nargs=-1, required=True)
def untag(workspace: Workspace, terminal: Terminal, doc: str, tags: tuple[str, ...]) -> None:
    """Take tags off a document."""
    _relabel(workspace, terminal, doc, lambda old: old._replace(tags=tuple(sorted({*old.tags} - {*tags}))))


@command("set")
@click.argument("doc")
@click.option("--category", help="An empty value clears it.")
@click.option("--type", "doc_type", help="An empty value clears it.")
def set_(workspace: Workspace, terminal: Terminal, doc: str, **given: str | None) -> None:
    """Set a document's category or type."""
    values: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if not values or not all(value.isprintable() for value in values.values()):
        raise UsageError("Give --category or --type, as printable text.")
    _relabel(workspace, terminal, doc, lambda old: old._replace(**values))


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


def _relabel(workspace: Workspace, terminal: Terminal, doc: str, change: Callable[[Labels], Labels]) -> None:
    from noesis_assets.retrieval.catalog import locate
    from noesis_assets.stages.labels import relabel

    store = workspace.require_index()
    found = locate(doc, [store.documents])
    labels = relabel(store, found["doc_id"], change)
    terminal.json(found | labels._asdict())
    terminal.table(
        ["PATH", "TAGS", "CATEGORY", "TYPE"], [(found["path"], ", ".join(labels.tags), *labels[1:])]
    )


for _command in (list_, show, tag, untag, set_):
    doc.add_command(_command)
