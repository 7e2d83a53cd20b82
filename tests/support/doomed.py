"""Running a command in a real process that is killed part way."""

import itertools
import multiprocessing
import os
import signal
import threading
import warnings
from pathlib import Path

from noesis_assets.resources.store.table import Table
from noesis_assets.upkeep.forget import forget
from noesis_assets.upkeep.tidy import collect_garbage
from tests.support.models import CountingEmbedder, CountingLlm
from tests.support.world import World

# Forked from one server that has done the imports, so that a kill costs a fraction of a second.
_PROCESSES = multiprocessing.get_context("forkserver")
_PROCESSES.set_forkserver_preload([__name__, "noesis_assets.orchestration.runs"])

COMMANDS = {
    "sync": lambda world: world.sync(),
    "gc": lambda world: collect_garbage(world.workspace()),
    "forget": lambda world: forget(world.workspace(), "secret.md"),
}


class LoggingEmbedder(CountingEmbedder):
    """Its count outlives the process."""

    def __init__(self, name, width, log):
        super().__init__(name, width, batch_size=4)
        self.log = Path(log)

    def embed(self, texts):
        with self.log.open("a") as log:
            log.writelines(f"{self.name} {text!r}\n" for text in texts)
        return super().embed(texts)


class LoggingLlm(CountingLlm):
    def __init__(self, log):
        super().__init__()
        self.log, self.fails = Path(log), None

    def write(self, prompt):
        with self.log.open("a") as log:
            log.write(f"{prompt!r}\n")
        return CountingLlm().write(prompt)


def run_doomed(world, command, before_commit=None, after_seconds=None):
    """Returns whether the process was killed, rather than finishing first."""
    arguments = (
        world.root.parent,
        world.settings,
        (world.model, world.llm),
        command,
        before_commit,
        after_seconds,
    )
    process = _PROCESSES.Process(target=_main, args=arguments)
    process.start()
    process.join(120)
    process.kill()
    assert process.exitcode in (0, -signal.SIGKILL)
    return process.exitcode != 0


def _main(folder, settings, models, command, before_commit, after_seconds):
    warnings.simplefilter("ignore")
    world = World(folder)
    world.model, world.llm = models
    world.configure(**settings)
    commit, numbers = Table.commit, itertools.count(1)

    def die():
        os.kill(os.getpid(), signal.SIGKILL)

    def commit_or_die(table):
        # No stage reads the journal, so a kill before a write to it shows nothing that the next does not.
        return die() if table.name != "journal" and next(numbers) == before_commit else commit(table)

    Table.commit = commit_or_die
    if after_seconds is not None:
        threading.Timer(after_seconds, die).start()
    COMMANDS[command](world)
    os._exit(0)
