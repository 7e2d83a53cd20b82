"""The live watcher, on real file events."""

import os
import queue
import shutil
import threading
import time
from contextlib import closing

import pytest

from noesis_assets.config.home import Home
from noesis_assets.config.source import SyncOptions
from noesis_assets.domain.errors import UsageError
from noesis_assets.live import source as live_source
from noesis_assets.live import update
from noesis_assets.live.events import FileEvents
from noesis_assets.live.places import Places
from noesis_assets.live.source import LiveSource
from noesis_assets.live.watcher import Watcher
from noesis_assets.resources.store.locks import is_worked_on
from noesis_assets.stages.pipeline import run_stages
from noesis_assets.stages.sources import remove_source
from noesis_assets.upkeep.forget import forget
from tests.support.commits import watching_commits
from tests.support.files import prose
from tests.support.models import CountingEmbedder
from tests.support.repos import commit, git
from tests.support.waiting import eventually


class StuckFollower:
    """Stands for a run whose summaries take for ever."""

    def __init__(self):
        self.reported, self.go_on = queue.Queue(), threading.Event()

    def catch_up(self, tenant, source, earlier):
        self.reported.put(earlier)
        self.go_on.wait()
        return []


@pytest.fixture
def watch(world, monkeypatch):
    monkeypatch.setattr(live_source, "BEFORE_A_RUN", (0, 0))
    world.model = CountingEmbedder("local:counting")
    follower, opened = StuckFollower(), []

    def start(tell=print):
        workspace = world.workspace()
        live = LiveSource(workspace, workspace.source("docs"), follower, tell, lambda: True)
        opened.append(FileEvents({Places(live.source): live.changed.put}, print))
        follower.reported.get(timeout=60)
        return follower

    yield start
    follower.go_on.set()
    for events in opened:
        events.close()


def embedded(world, word):
    return sorted(world.store.chunks.values("path", f"contains(text, '{word}') AND vector IS NOT NULL"))


def test_changes_are_searchable_while_a_run_is_stuck_and_are_then_recorded_as_one(world, watch, tmp_path):
    world.write("a.md", "walrus")
    world.write("old/b.md", prose("b"))
    follower = watch()
    ids = world.ids()
    world.write("a.md.tmp", "penguin").replace(world.root / "a.md")
    eventually(lambda: embedded(world, "penguin"))
    world.move("old", "new")
    eventually(lambda: world.ids() == {"a.md": ids["a.md"], "new/b.md": ids["old/b.md"]})
    (tmp_path / "outside/deep").mkdir(parents=True)
    (tmp_path / "outside").rename(world.root / "new/inside")
    for word in ("otter", "seal"):
        world.write("new/inside/deep/c.md", word)
        eventually(lambda word=word: embedded(world, word))
    world.write("new/.gitignore", "inside/")
    eventually(lambda: not embedded(world, "seal"))
    assert is_worked_on(world.store.layout, "docs")
    follower.go_on.set()
    counts = follower.reported.get(timeout=60)["manifest"].counts
    assert (counts["moved"], counts["added"]) == (1, 1)
    eventually(lambda: not is_worked_on(world.store.layout, "docs"))
    assert world.content() == world.clean_build()


def test_a_mass_removal_is_seen_whole_and_held(world, watch):
    files = [world.write(f"{n}.md", f"note {n}") for n in range(30)]
    follower = watch()
    for file in files:
        file.unlink()
        time.sleep(0.002)
    follower.go_on.set()
    follower.reported.get(timeout=60)
    assert len(world.ids()) == 30


def test_a_commit_is_noticed(world, watch):
    git(world.root, "init")
    world.configure_source(git=True)
    watch()
    world.write("a.md", "walrus")
    commit(world.root)
    eventually(lambda: embedded(world, "walrus"))


def test_only_indexed_folders_are_watched_and_odd_events_end_nothing(world, tmp_path):
    for path in ("sub/a.md", "node_modules/x/a.md", ".git/a"):
        world.write(path, "text")
    (world.root / "link").symlink_to(tmp_path)
    places, heard = Places(world.workspace().source("docs")), set()
    with closing(FileEvents({places: lambda *paths: heard.update(paths)}, print)):
        assert places.folders == {"", "sub"}

        def is_heard():
            heard.clear()
            world.write("sub/a.md", "again")
            time.sleep(0.1)
            return "sub/a.md" in heard

        world.write(os.fsdecode(b"\xff.md"), "text")
        eventually(is_heard)
        shutil.rmtree(world.root)
        eventually(lambda: not places.folders)
        eventually(is_heard)


def test_a_small_edit_is_searchable_by_vector_with_the_first_commit(world):
    world.model = CountingEmbedder("local:counting")
    world.write("a.md", prose("a", 5))
    world.sync()
    world.write("a.md", prose("a", 5) + "walrus")
    seen = []
    with watching_commits(lambda table: seen.append((table.name, embedded(world, "walrus")))):
        world.notice("a.md")
    assert seen[0] == ("chunks", ["a.md"])
    assert [name for name, _ in seen].count("chunks") == 1
    assert world.embeds() == 0
    assert world.json("why", "a.md")["tokens"] == 1
    world.assert_exact()


def test_chunks_that_went_ahead_of_stages_that_never_ran_are_mended(world, monkeypatch):
    world.model = CountingEmbedder("local:counting")
    world.write("a.md", "walrus")
    world.sync()
    world.write("a.md", "penguin")
    with monkeypatch.context() as patch, pytest.raises(TypeError):
        patch.setattr(update, "run_stage", None)
        world.notice("a.md")
    assert embedded(world, "penguin")
    world.write("a.md", "walrus")
    world.assert_exact()


def test_a_file_that_goes_right_after_its_head_start_leaves_no_chunks(world):
    world.model = CountingEmbedder("local:counting")
    world.write("a.md", "walrus")
    world.write("b.md", "otter")
    world.sync()
    world.write("a.md", "penguin")
    with watching_commits(lambda table: (world.root / "a.md").unlink(missing_ok=True)):
        world.notice("a.md")
    assert [chunk["path"] for chunk in world.chunks()] == ["b.md"]


def test_a_half_written_or_forgotten_text_gets_no_head_start(world):
    world.model = CountingEmbedder("local:counting")
    world.write("a.md", prose("a", 5))
    world.write("b.md", "otter")
    world.write("secret.md", "walrus")
    world.sync()
    forget(world.workspace(), "secret.md")
    for path, text in (("a.md", prose("a", 5)[:100]), ("b.md", "walrus")):
        world.write(path, text)
        tables = []
        with watching_commits(lambda table, tables=tables: tables.append(table.name)):
            world.notice(path)
        assert tables[0] != "chunks"


def test_a_slow_save_through_a_visible_file_keeps_the_id(world, watch):
    world.write("a.md", "walrus")
    watch()
    ids = world.ids()
    for word in ("penguin", "otter"):
        world.write("a.md.new", word)
        eventually(lambda word=word: embedded(world, word))
        world.move("a.md.new", "a.md")
        eventually(lambda word=word: embedded(world, word) == ["a.md"])
        assert world.ids() == ids


def test_a_log_inside_the_source_does_not_feed_itself(world, watch):
    def tell(text):
        with (world.root / "up.log").open("a") as log:
            print(text, file=log)

    world.write("a.md", "walrus")
    watch(tell).go_on.set()
    eventually(lambda: embedded(world, "modified") and not is_worked_on(world.store.layout, "docs"))
    time.sleep(0.5)
    assert len((world.root / "up.log").read_text().splitlines()) == 3


def test_a_watcher_that_has_dropped_changes_is_never_current_again(world):
    world.configure_source(mode="archive")
    with closing(Watcher(Home(world.home), StuckFollower(), print)) as watcher:
        assert watcher.is_current()
        (world.home / "noesis.toml").write_text("[")
        assert not watcher.is_current()
        world.configure()
        assert not watcher.is_current()


def test_a_run_that_began_earlier_cannot_bring_a_removed_source_back(world):
    world.write("a.md", "walrus")
    world.sync()
    running = world.workspace()
    remove_source(world.workspace(), "docs")
    with pytest.raises(UsageError, match="removed meanwhile"):
        run_stages(running, running.source("docs"), SyncOptions())
    assert world.ids() == {}
