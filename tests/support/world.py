"""A folder, a home and a counting model, with the moves that the tests make on them."""

import json
import os
import shutil
import tempfile
import time
from pathlib import Path

import tomlkit
from click.testing import CliRunner

from noesis_assets.checks.integrity import CHECKS, DEEP_CHECK
from noesis_assets.cli import main
from noesis_assets.config.home import Home
from noesis_assets.config.source import SyncOptions
from noesis_assets.domain.atomic import write_atomically
from noesis_assets.live.update import Update
from noesis_assets.resources.converter.pool import Converter
from noesis_assets.retrieval.catalog import locate
from noesis_assets.retrieval.filters import Filters
from noesis_assets.retrieval.search import search
from noesis_assets.stages.labels import relabel
from noesis_assets.stages.pipeline import STAGES, run_stage, run_stages
from noesis_assets.stages.workspace import Workspace
from noesis_assets.syncing.sync import sync
from tests.support.models import CountingEmbedder, CountingLlm

SHARED_CONVERTER = Converter()  # a worker takes seconds to start


class World:
    def __init__(self, folder):
        self.root, self.home = folder / "docs", folder / "home"
        self.root.mkdir(exist_ok=True)
        self.home.mkdir(exist_ok=True)
        self.model = CountingEmbedder()  # with None, the settings decide
        self.llm = None
        self.converter = SHARED_CONVERTER
        # Off, so that a test of chunks counts only chunks. The `coded` fixture turns them on.
        self.settings = {"sources": {"docs": {"location": str(self.root)}}, "summaries": {"enabled": False}}
        self._stores = {}
        self.configure()

    def configure(self, **settings):
        if (file := self.home / "noesis.toml").exists() and "web = true" in file.read_text():
            self.settings = tomlkit.loads(file.read_text()).unwrap()  # the product has added a source
        self.settings |= settings
        write_atomically(self.home / "noesis.toml", tomlkit.dumps(self.settings))

    def configure_source(self, **settings):
        self.settings["sources"]["docs"] |= settings
        self.configure()

    def write(self, path, content, age=0):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())
        if age:
            os.utime(file, (time.time() - age,) * 2)
        return file

    def move(self, old, new):
        (self.root / new).parent.mkdir(parents=True, exist_ok=True)
        (self.root / old).rename(self.root / new)

    def delete(self, path):
        (self.root / path).unlink()

    def workspace(self, tenant=None):
        workspace = Workspace(Home(self.home), tenant, embedder=self.model, llm=self.llm)
        workspace.converter = self.converter
        return workspace

    @property
    def store(self):
        workspace = self.workspace()
        if workspace.layout not in self._stores:
            self._stores[workspace.layout] = workspace.store
        return self._stores[workspace.layout]

    def reopen(self):
        self._stores.clear()

    def sync(self, *targets, **flags):
        """Without the second that Dagster adds to each run."""
        return sync(self.workspace(), [str(target) for target in targets], run=run_stages, **flags)

    def notice(self, *paths):
        """What the live watcher does when these paths change."""
        workspace = self.workspace()
        Update(workspace, workspace.source("docs"), paths).publish_text().publish_vectors()

    def follow(self, *paths):
        """The same, and then the run that keeps to them. Whatever else there is must be complete."""
        workspace = self.workspace()
        source = workspace.source("docs")
        part = Update(workspace, source, paths).publish_text().publish_vectors().results["manifest"].part
        options, results = SyncOptions(documents=part.documents, part=part), {}
        for stage in list(STAGES)[1:]:
            results[stage] = run_stage(workspace, stage, source, options)
            options = options.after(results[stage])
        return results

    def embeds(self, *targets, **flags):
        """Syncs completely, and returns how many texts the model was given."""
        before = len(self.model.texts)
        report = self.sync(*targets, **flags)
        assert report.complete, report.problems
        assert report.counts["embedded_texts"] == len(self.model.texts) - before
        return len(self.model.texts) - before

    def cli(self, *arguments, status=0):
        """The real command, Dagster included, in this process."""
        result = CliRunner().invoke(
            main, ["--home", str(self.home), *map(str, arguments)], catch_exceptions=False
        )
        assert result.exit_code == status, result.output
        return result

    def json(self, *arguments, status=0):
        return json.loads(self.cli(*arguments, "--json", status=status).stdout)

    def llm_calls(self, *targets, **flags):
        """Syncs completely, and returns how many prompts the LLM was given."""
        before = len(self.llm.prompts)
        report = self.sync(*targets, **flags)
        assert report.complete, report.problems
        assert report.counts["llm_calls"] == len(self.llm.prompts) - before
        return len(self.llm.prompts) - before

    def summaries(self):
        """By a symbol's name, a file's path, or a folder's with a slash."""
        rows = self.store.summaries.rows()
        return {row["name"] or row["path"] + "/" * (not row["doc_id"]): row for row in rows}

    def edges(self, kind):
        names = {row["symbol_id"]: row["name"] for row in self.store.symbols.rows()}
        return {
            (names[e["from_id"]], names[e["to_id"]]) for e in self.store.edges.rows() if e["kind"] == kind
        }

    def search(self, query, by="keyword", k=50, kind="chunk", **filters):
        return search(self.workspace(), query, k, by, Filters(**filters), kind).hits

    def found(self, query, **options):
        return sorted({hit.path for hit in self.search(query, **options)})

    def documents(self):
        return {row["path"]: row for row in self.store.documents.rows()}

    def ids(self):
        return {row["path"]: row["doc_id"] for row in self.store.documents.rows(["path", "doc_id"])}

    def chunks(self, path=None):
        rows = [row for row in self.store.chunks.rows() if path in (None, row["path"])]
        return sorted(rows, key=lambda row: (row["path"], row["start_line"]))

    def tag(self, path, *tags):
        doc_id = locate(path, [self.store.documents])["doc_id"]
        relabel(self.store, doc_id, lambda labels: labels._replace(tags=tags))

    def files_with(self, word):
        """In the whole home. Tables are read too, in case their text is compressed."""
        files = [
            file for file in self.home.rglob("*") if file.is_file() and word.encode() in file.read_bytes()
        ]
        return files + [table.name for table in self.store.tables if word in str(table.rows())]

    def failed_checks(self):
        workspace = self.workspace()
        sources = workspace.sources.values()
        return {check.name for check in (*CHECKS, DEEP_CHECK) for s in sources if check.find(workspace, s)}

    def content(self):
        """Every public row, without what may differ between two builds."""
        by_chance = {"doc_id", "chunk_id", "tags", "category", "doc_type", "declared_in"}
        paths = {row["doc_id"]: row["path"] for row in self.store.manifest.rows()}
        content = {}
        for table in self.store.public:
            rows = table.rows()
            owned = (row for row in rows if row.get("doc_id"))
            assert all(paths.get(row["doc_id"]) == row["path"] for row in owned), f"orphans in {table.name}"
            for row in rows if table is self.store.symbols else ():
                row["fingerprint"] = bool(row["fingerprint"])  # it covers the doc_id
            content[table.name] = sorted(
                repr({k: v for k, v in row.items() if k not in by_chance}) for row in rows
            )
        return content

    def clean_build(self):
        folder = Path(tempfile.mkdtemp())
        try:
            clean = World(folder)
            clean.converter = self.converter
            clean.model = self.model and CountingEmbedder(self.model.name, self.model.width)
            clean.llm = self.llm and CountingLlm(self.llm.name)
            clean.configure(**self.settings | {"store": {}})
            assert clean.sync().complete
            return clean.content()
        finally:
            shutil.rmtree(folder)

    def assert_exact(self):
        """How every scenario ends: equal to a clean build, and one more sync has nothing to pay for."""
        report = self.sync()
        assert report.complete, report.problems
        assert self.content() == self.clean_build()
        shutil.rmtree(self.home / ".noesis/stamps", ignore_errors=True)
        again = self.sync().counts
        assert set(+again) <= {"unchanged"}
