"""Random histories of edits and faults always end equal to a clean build. `--histories N` runs more."""

import shutil
import tempfile
from collections import Counter
from pathlib import Path

from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)

from noesis_assets.domain.spending import Caps
from noesis_assets.upkeep.tidy import collect_garbage
from tests.support.access import denied
from tests.support.files import paragraph
from tests.support.large import treat_as_large
from tests.support.models import CountingEmbedder, CountingLlm
from tests.support.world import World

PATHS = st.sampled_from(["a.md", "b.py", "it's.txt", "x/a.md", "x/c.py", "y/d.h", "y/z/d.cc", "e.cc"])
# Any block may land in any file, so the parsers also get prose and other languages.
CODE = [
    "from c import f, A\nfrom b import *",
    "def f(x):\n    while x > 1:\n        x = g(x) + 1",
    "def g(x):\n    return f(x) + A().run(x, 2) * 3",
    "class A:\n    def run(self, x):\n        return g(x) + self.run(x) - 4",
    '#include "d.h"',
    "namespace n { class K { public: int run(int); }; /* Doubles. */ int twice(int); }",
    "int n::K::run(int x) { while (x) x = twice(x) - 1; return x; }",
    "namespace n { int twice(int x) { K k; return k.run(x) * 2 + 1; } class L : K {}; }",
]
BLOCKS = st.sampled_from(CODE) | st.sampled_from(
    [*(paragraph(n, 22 + 11 * (n % 4)) for n in range(10)), "# One", "## Two", "", "\0\1\2" * 99]
)
TEXTS = st.lists(BLOCKS, max_size=6).map("\n\n".join)
PICKS = st.integers(0, 99)


class History(RuleBasedStateMachine):
    finished = 0

    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.world = World(self.folder)
        self.models = [CountingEmbedder("local:first", 32, 2), CountingEmbedder("second", 16, 2)]
        self.world.model = self.models[0]
        self.world.llm = self.llm = CountingLlm()
        self.world.configure(summaries={}, llm={"model": "extractive"})
        self.known = {}  # text -> doc_id, of the files with a text of their own at the last sync
        self.tagged = set()
        self.has_collected = False

    def files(self):
        root = self.world.root
        return {
            str(file.relative_to(root)): file.read_text()
            for file in sorted(root.rglob("*"))
            if file.is_file()
        }

    def pick(self, number):
        paths = list(self.files())
        return paths[number % len(paths)]

    @initialize(files=st.dictionaries(PATHS, TEXTS, min_size=2, max_size=5))
    def start(self, files):
        for path, text in files.items():
            self.world.write(path, text)
        self.sync()

    @rule(path=PATHS, text=TEXTS)
    def write(self, path, text):
        self.world.write(path, text)

    @precondition(files)
    @rule(file=PICKS, place=PICKS, block=BLOCKS)
    def insert(self, file, place, block):
        path = self.pick(file)
        blocks = self.files()[path].split("\n\n")
        blocks.insert(place % (len(blocks) + 1), block)
        self.world.write(path, "\n\n".join(blocks))

    @precondition(files)
    @rule(file=PICKS, to=PATHS)
    def move(self, file, to):
        self.world.move(self.pick(file), to)

    @precondition(files)
    @rule(file=PICKS, to=PATHS)
    def copy(self, file, to):
        self.world.write(to, self.files()[self.pick(file)])

    @precondition(files)
    @rule(first=PICKS, second=PICKS)
    def swap(self, first, second):
        files, one, other = self.files(), self.pick(first), self.pick(second)
        self.world.write(one, files[other])
        self.world.write(other, files[one])

    @precondition(files)
    @rule(file=PICKS)
    def delete(self, file):
        self.world.delete(self.pick(file))

    @precondition(lambda self: self.world.ids())
    @rule(number=PICKS)
    def tag(self, number):
        ids = [doc_id for _, doc_id in sorted(self.world.ids().items())]
        self.world.tag(doc_id := ids[number % len(ids)], doc_id)
        self.tagged.add(doc_id)

    @rule(
        model=st.integers(0, 1),
        max_chars=st.sampled_from([300, 600]),
        mode=st.sampled_from(["rag", "rag", "archive"]),
        has_llm=st.sampled_from([True, True, False]),
    )
    def change_settings(self, model, max_chars, mode, has_llm):
        self.world.llm = self.llm if has_llm else None
        self.world.model = self.models[model]
        self.world.configure(chunking={"max_chars": max_chars})
        self.world.configure_source(mode=mode)

    @precondition(lambda self: not self.has_collected)  # it takes as long as five syncs
    @rule()
    def gc(self):
        self.has_collected = True
        collect_garbage(self.world.workspace())

    @precondition(files)
    @rule(file=PICKS)
    def sync_one_file(self, file):
        self.world.sync(self.world.root / self.pick(file))
        self.known = {}

    @rule(paths=st.sets(PATHS | st.sampled_from(["x", "y", "y/z"]), min_size=1))
    def watcher_notices(self, paths):
        """It may have missed the others."""
        self.world.notice(*paths)
        self.known = {}

    @precondition(files)
    @rule(file=PICKS, place=PICKS, block=BLOCKS)
    def watcher_sees_an_edit(self, file, place, block):
        self.insert(file=file, place=place, block=block)
        self.world.notice(self.pick(file))
        self.known = {}

    @precondition(lambda self: self.files() and "\0" not in "".join(self.files().values()))
    @rule(file=PICKS, block=st.sampled_from(CODE), to=PATHS, how=st.integers(0, 3))
    def watcher_and_its_run_leave_nothing_to_do(self, file, block, to, how):
        self.sync()
        path = self.pick(file)
        if how < 2:
            self.world.write(to, f"{self.files().get(to, '') * how}\n\n{block}")
        elif how == 2:
            self.world.move(path, to)
        elif len(self.files()) > 1:
            self.world.delete(path)
        self.world.follow(path, to)
        before = self.world.content()
        self.sync()
        assert self.world.content() == before

    @precondition(files)
    @rule(file=PICKS, levels_up=st.integers(0, 2))
    def sync_without_access(self, file, levels_up):
        locked = "/".join(self.pick(file).split("/")[: -levels_up or None])
        before = self.stored_texts(locked)
        with denied(self.world.root / locked):
            assert not self.world.sync().complete
        assert self.stored_texts(locked) == before
        self.known = {}

    @rule()
    def sync_while_away(self):
        before = self.stored_texts("")
        away = self.world.root.rename(self.folder / "away")
        assert not self.world.sync().complete
        away.rename(self.world.root)
        assert self.stored_texts("") == before

    @rule(batches=st.integers(0, 2))
    def sync_with_a_failing_model(self, batches):
        self.world.model.batches_left = batches
        self.world.sync(allow_removals=True)
        self.world.model.batches_left = None
        self.compare_with_files()

    @rule(calls=st.integers(0, 4), outage=st.booleans())
    def sync_with_few_llm_calls(self, calls, outage):
        last = len(self.llm.prompts) + calls
        self.llm.fails = lambda prompt: outage and len(self.llm.prompts) >= last
        self.world.sync(allow_removals=True, caps=Caps() if outage else Caps(llm_calls=calls))
        self.llm.fails = lambda prompt: False
        assert len(self.llm.prompts) <= last
        self.compare_with_files()

    @rule()
    def sync(self):
        self.world.sync(allow_removals=True)
        self.compare_with_files()

    def stored_texts(self, under):
        return {path: row["text"] for path, row in self.world.documents().items() if path.startswith(under)}

    def compare_with_files(self):
        """Needs no second build, so a fault that both builds would share shows too."""
        files, documents, chunks = self.files(), self.world.documents(), self.world.chunks()
        assert documents.keys() == files.keys()
        for path, text in files.items():
            if "\0" not in text:
                words = [word for chunk in chunks if chunk["path"] == path for word in chunk["text"].split()]
                assert (documents[path]["text"], sorted(words)) == (text, sorted(text.split()))
            doc_id = documents[path]["doc_id"]
            assert documents[path]["tags"] == ([doc_id] if doc_id in self.tagged else [])
        repeats = Counter(files.values())
        known = {
            text: documents[path]["doc_id"] for path, text in files.items() if text and repeats[text] == 1
        }
        assert all(self.known.get(text, doc_id) == doc_id for text, doc_id in known.items())
        self.known = known

    def teardown(self):
        try:
            # As if left alone for an hour, so that a damaged file no longer counts as half written.
            for path, text in self.files().items():
                if "\0" in text:
                    self.world.write(path, text, age=3600)
            self.sync()
            self.world.assert_exact()
            assert not self.world.failed_checks()
            assert all(len(model.texts) == len(set(model.texts)) for model in self.models)
            assert len(self.llm.prompts) == len(set(self.llm.prompts))
            History.finished += 1
        finally:
            shutil.rmtree(self.folder)


def pytest_generate_tests(metafunc):
    """Each shard has its own seed."""
    total = metafunc.config.getoption("histories")
    shards = max(4, total // 50)
    metafunc.parametrize("wanted", [-(-total // shards)])
    metafunc.parametrize("shard", range(shards))


def test_random_histories(shard, wanted, monkeypatch):
    if shard % 2:
        treat_as_large(monkeypatch)
    History.finished = 0
    limits = settings(
        max_examples=wanted,
        stateful_step_count=15,
        deadline=None,
        database=None,
        phases=[Phase.generate],  # shrinking takes hours at this pace, and 15 steps can be read as they are
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(shard)(lambda: History()), settings=limits)
    assert History.finished >= wanted
