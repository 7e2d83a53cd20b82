"""`kill -9` before each write in turn, and at random moments. `--every-write` and `--kills N` run more."""

import itertools
import random
import shutil
import threading
import time
from contextlib import contextmanager

import pytest

from noesis_assets.retrieval.search import search
from tests.support.doomed import COMMANDS, LoggingEmbedder, LoggingLlm, run_doomed
from tests.support.files import paragraph, prose
from tests.support.models import CountingEmbedder
from tests.support.world import World

pytestmark = pytest.mark.slow

WIDTHS = {"first": 32, "second": 16}


def beacon(version):
    return "\n\n".join(f"beacon {version} {paragraph(f'{version} {n}')}" for n in range(3))


def use_model(world, name):
    world.model = LoggingEmbedder(name, WIDTHS[name], world.home / "embedded.log")


def first_build(world):
    use_model(world, "first")
    world.write("watched.md", beacon("old"))
    for name in ("moved", "x", "y", "deleted", "secret", "returns"):
        world.write(f"{name}.md", prose(name, 2))
    return "sync"


def built(world):
    first_build(world)
    world.sync()
    for path in ("moved.md", "x.md", "returns.md"):
        world.tag(path, path)


def changes(world):
    built(world)
    world.delete("returns.md")
    world.sync()
    world.write("returned.md", prose("returns", 2))
    world.write("watched.md", beacon("new"))
    for old, new in [("moved.md", "sub/moved.md"), ("x.md", "t"), ("y.md", "x.md"), ("t", "y.md")]:
        world.move(old, new)
    world.write("sub/moved.md", prose("moved", 2) + "edited")
    world.delete("deleted.md")
    world.write("added.md", prose("added", 6))
    return "sync"


def model_change(world):
    built(world)
    use_model(world, "second")
    return "sync"


def gc(world):
    changes(world)
    world.sync()
    return "gc"


def forget(world):
    built(world)
    return "forget"


def code_changes(world):
    use_model(world, "first")
    world.llm = LoggingLlm(world.model.log)
    world.configure(summaries={})
    world.write("watched.md", beacon("old"))
    world.write("a.py", "from b import g\ndef f(x):\n    while x > 1:\n        x = g(x) + 1\n")
    world.write("b.py", "def g(x): ...")
    world.write("gone.py", "from a import f\ndef h(): f(1)")
    world.sync()
    world.write("b.py", "def g(x): return 1")
    world.delete("gone.py")
    return "sync"


EVENTS = [first_build, changes, model_change, gc, forget, code_changes]


@contextmanager
def reader_on(world, may_start_empty, pause):
    """Searches throughout. Every answer must hold the watched document whole, in one version."""
    workspace, stop, faults, answers = world.workspace(), threading.Event(), [], []
    workspace.embedder = lambda name, patient: CountingEmbedder(name, WIDTHS[name])

    def read():
        while not stop.wait(pause) or not answers:
            try:
                hits = search(workspace, "beacon", k=100).hits
                answers.append([hit.text.split()[1] for hit in hits if hit.path == "watched.md"])
            except Exception as error:
                return faults.append(error)
        return None

    reader = threading.Thread(target=read)
    reader.start()
    try:
        yield
    finally:
        stop.set()
        reader.join()
    assert not faults
    allowed = [["old"] * 3, ["new"] * 3]
    assert all(
        answer in allowed for answer in itertools.dropwhile(lambda a: may_start_empty and not a, answers)
    )


class Trial:
    """One event, which can be replayed from its start."""

    def __init__(self, folder, event):
        self.world = world = World(folder)
        self.command = event(world)
        self.starts_empty = event is first_build
        self.start = shutil.copytree(world.home, folder / "start")
        began = time.monotonic()
        COMMANDS[self.command](world)
        self.seconds = time.monotonic() - began
        self.outcome = self.state()
        if self.command != "forget":
            assert world.content() == world.clean_build()

    def state(self):
        documents = self.world.documents()
        tagged = {path: (row["doc_id"], row["tags"]) for path, row in documents.items() if row["tags"]}
        return self.world.content(), tagged

    def kill_and_recover(self, pause, **when):
        world = self.world
        shutil.rmtree(world.home)
        shutil.copytree(self.start, world.home)
        world.reopen()
        with reader_on(world, self.starts_empty, pause):
            killed = run_doomed(world, self.command, **when)
            COMMANDS[self.command](world)
        assert world.sync().complete
        assert self.state() == self.outcome
        paid = world.model.log.read_text().splitlines()
        assert len(paid) - len(set(paid)) <= world.model.batch_size
        return killed


@pytest.mark.parametrize("event", EVENTS)
def test_a_kill_before_each_write(tmp_path, event, pytestconfig, record_property):
    trial = Trial(tmp_path, event)
    stride = 1 if event is changes or pytestconfig.getoption("every_write") else 3
    kills = 0
    while trial.kill_and_recover(0.2, before_commit=kills * stride + 1):
        kills += 1
    record_property("kills", kills)
    assert kills * stride >= 8


@pytest.mark.parametrize("event", EVENTS)
def test_kills_at_random_moments(tmp_path, event, pytestconfig):
    trial, moments = Trial(tmp_path, event), random.Random(event.__name__)
    kills = 0
    while kills < pytestconfig.getoption("kills") / len(EVENTS):
        kills += trial.kill_and_recover(0, after_seconds=moments.uniform(0, 2 * trial.seconds))
