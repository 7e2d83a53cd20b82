"""Handing a command's work to a running `noesis up`, which has the imports done and the model loaded.

Messages are pickles, so both ends first prove that they know a secret, which only its user can read.
"""

import json
import os
from contextlib import ExitStack
from multiprocessing import AuthenticationError
from pathlib import Path
from typing import Any

from noesis_assets.config.home import Home
from noesis_assets.domain.hashing import digest
from noesis_assets.stages.workspace import Workspace

DONE, FAILED, DECLINED, BEGUN, ADVANCED, ENDED = range(6)
_SECONDS_TO_ANSWER = 1


def address_file(home: Home) -> Path:
    return home.state / "up.json"


def installation() -> str:
    """Changes when Noesis is upgraded, or another copy of it is run."""
    return f"{__file__} {os.stat(__file__).st_mtime_ns}"


def terms_of(workspace: Workspace, installed: str) -> str:
    """All that must be the same at both ends."""
    logins = [source.remote.credential for source in workspace.sources.values() if source.remote]
    return digest(installed, workspace.home.root, workspace.settings.fingerprint(), logins)


def hand_over(workspace: Workspace, task: str, *arguments: object) -> Any:
    """Returns None if the caller has to do the work itself."""
    file = address_file(workspace.home)
    try:
        if file.stat().st_uid != os.getuid():
            return None
        from multiprocessing.connection import Client, answer_challenge, deliver_challenge

        address, secret = json.loads(file.read_bytes())
        with Client(address, "AF_UNIX") as connection:
            if not connection.poll(_SECONDS_TO_ANSWER):  # it may be suspended
                return None
            for prove in (answer_challenge, deliver_challenge):
                prove(connection, bytes.fromhex(secret))
            connection.send((workspace.tenant, terms_of(workspace, installation()), task, arguments))
            kind, value = _follow(connection, workspace)
    except OSError, EOFError, ValueError, AuthenticationError:
        return None
    if kind == FAILED:
        raise value
    return value


def _follow(connection: Any, workspace: Workspace) -> tuple[int, Any]:
    with ExitStack() as bar:
        while True:
            kind, value = connection.recv()
            if kind == BEGUN:
                advance = bar.enter_context(workspace.progress(*value))
            elif kind == ADVANCED:
                advance(value)
            elif kind == ENDED:
                bar.close()
            else:
                return kind, value
