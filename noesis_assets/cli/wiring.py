"""What all commands share: the common options, the workspace, and errors as one sentence."""

import functools
import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import click

from noesis_assets.cli.terminal import Terminal
from noesis_assets.domain.errors import NoesisError, UsageError

if TYPE_CHECKING:
    from noesis_assets.domain.callers import Caller

_INTERRUPTED = 130


def _remember(context: click.Context, option: click.Parameter, value: object) -> None:
    if value:
        context.meta[f"noesis.{option.name}"] = value


def _common_options() -> list[click.Parameter]:
    """They are accepted before and after the command's name."""
    shared: dict[str, Any] = {"expose_value": False, "callback": _remember}
    return [
        click.Option(["--home"], metavar="DIR", help="The folder with noesis.toml.", **shared),
        click.Option(["--tenant"], metavar="NAME", help="The tenant to work on.", **shared),
        click.Option(["--json"], is_flag=True, help="Print one JSON value.", **shared),
    ]


def group(**settings: Any) -> Callable[[Callable[..., None]], click.Group]:
    return click.group(params=_common_options(), **settings)


def command(name: str | None = None) -> Callable[[Callable[..., int | None]], click.Command]:
    """The function takes the workspace and the terminal first, and may return an exit status."""

    def decorate(function: Callable[..., int | None]) -> click.Command:
        @functools.wraps(function)
        def run(**arguments: Any) -> None:
            sys.exit(_call(function, arguments) or 0)

        made = click.command(name)(run)
        made.params += _common_options()
        return made

    return decorate


def filter_options(function: Callable[..., int | None]) -> Callable[..., int | None]:
    """Adds the options that make up `Filters`."""
    for flag, name, metavar, text in (
        ("--trace", "traces", "ID", "Only pages with this trace id."),
        ("--workflow", "workflows", "ID", "Only pages with this workflow id."),
        ("--case", "cases", "ID", "Only pages with this case id."),
        ("--collection", "collections", "NAME", "Only this collection."),
        ("--tag", "tags", "TAG", "Only documents with this tag; repeat to require several."),
        ("--path", "paths", "GLOB", "Only matching paths, such as 'guides/*.md', or a folder."),
        ("--source", "sources", "NAME", "Only this source."),
    ):
        function = click.option(flag, name, metavar=metavar, multiple=True, help=text)(function)
    return function


def id_options(function: Callable[..., int | None]) -> Callable[..., int | None]:
    """Adds the ids that travel with a request."""
    for name in ("trace", "workflow", "case", "collection"):
        function = click.option(f"--{name}", f"{name}_id", default="", metavar="ID", help=f"The {name} id.")(
            function
        )
    return function


def own_caller(**ids: str) -> Caller:
    """Whoever runs this command."""
    import getpass

    from noesis_assets.domain.callers import Caller

    if wrong := next((name for name, id_ in ids.items() if len(id_) > 200 or not id_.isprintable()), None):
        raise UsageError(f"--{wrong.removesuffix('_id')} takes up to 200 printable characters.")
    try:
        return Caller(f"user {getpass.getuser()}", **ids)
    except KeyError, OSError:  # a container's user may have no name
        return Caller(f"user {os.getuid()}", **ids)


def _call(function: Callable[..., int | None], arguments: dict[str, Any]) -> int | None:
    from noesis_assets.config.home import Home
    from noesis_assets.stages.workspace import Workspace

    given = click.get_current_context().meta
    terminal = Terminal(as_json=given.get("noesis.json", False))
    try:
        home = Home.find(given.get("noesis.home"))
        with Workspace(home, given.get("noesis.tenant"), terminal.progress) as workspace:
            return function(workspace, terminal, **arguments)
    except NoesisError as error:
        detail = getattr(error, "detail", "")
        terminal.notice(f"{error} ({detail})" if detail else str(error), "red")
        return error.exit_status
    except BrokenPipeError:
        raise  # click ends quietly
    except OSError as error:
        terminal.notice(f"{error.filename or 'A file'} cannot be used: {error.strerror or error}.", "red")
        return 1
    except KeyboardInterrupt:
        _leave_at_once(terminal)


def _leave_at_once(terminal: Terminal) -> NoReturn:
    """An ordinary exit would wait for the requests in flight."""
    terminal.notice("Stopped. Finished work is saved; run the command again to go on.")
    os._exit(_INTERRUPTED)
