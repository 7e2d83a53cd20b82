"""The text of files: read directly, taken from the stored conversions, or converted now."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

from noesis_assets.config.source import Source
from noesis_assets.discovery.defaults import holds_private_key, is_allowed
from noesis_assets.discovery.tree import FileStat, why_unreadable
from noesis_assets.domain.batching import batches, each, in_flight
from noesis_assets.domain.extract import Extract
from noesis_assets.domain.hashing import digest
from noesis_assets.parsing.extracts import parsed, reason_not_to_parse, without_symbols
from noesis_assets.parsing.languages import language_of
from noesis_assets.reading.decoding import as_unicode
from noesis_assets.reading.direct import read_directly
from noesis_assets.reading.formats import CONVERTED, USES_OCR, Format, format_of, refusal
from noesis_assets.resources.converter.job import Job, Unavailable
from noesis_assets.resources.converter.pool import CONVERTERS, PARSERS
from noesis_assets.resources.store.table import Row
from noesis_assets.stages.versions import PARSER, READER, failure_conditions
from noesis_assets.stages.workspace import Workspace

_PRIVATE_KEY = Extract(problem="holds a private key: name it in the source's `allow` to index it anyway")
_LFS_MARK = b"version https://git-lfs.github.com/spec/v1\n"
_LFS_POINTER = Extract(problem="a Git LFS pointer: run `git lfs pull` and index that work tree as a folder")
# Less is done sooner than the workers start. Reading takes about as long for a file as for 2,000 more bytes.
_CODE_FOR_WORKERS, _TEXT_FOR_WORKERS, _BYTES_A_FILE = 2e6, 20e6, 2000
_BYTES_AT_ONCE = 200_000_000


class File(NamedTuple):
    doc_id: str
    path: str
    content_hash: str
    size: int
    signature: str
    media_type: str = ""

    @property
    def format(self) -> Format:
        return format_of(self.path, self.media_type)


class NotNow(NamedTuple):
    """The file could not be read this time, which says nothing about its content."""

    reason: str


class Extractor:
    def __init__(self, workspace: Workspace, source: Source, save: bool = True, retry: bool = False) -> None:
        """Without `save`, nothing is written. With `retry`, stored failures are converted again."""
        self._workspace = workspace
        self._source = source
        self._tree = workspace.tree(source)
        self._save = save
        self._retry = retry
        self._conditions = failure_conditions(workspace.settings)
        self._encodings = digest(workspace.settings.reading.legacy_encodings)

    def fingerprint(self, file: File, has_problem: bool) -> str:
        """All that the file's extract depends on. It is also the key of the stored conversion."""
        kind, language = file.format, language_of(file.path)
        return digest(
            READER,
            kind,
            file.content_hash,
            file.media_type,
            self._workspace.settings.reading.ocr_languages if kind in USES_OCR else "",
            self._encodings if kind not in CONVERTED or kind is Format.HTML else "",
            self._is_allowed(file),
            (PARSER, language, file.size > self._workspace.settings.limits.code_mb * 1e6) if language else "",
            self._conditions if has_problem else "",
        )

    def extracts(self, files: list[File], parse: bool = True) -> Iterator[tuple[File, Extract | NotNow]]:
        """Quick files come first."""
        plain, code = [], []
        twins: dict[str, list[File]] = defaultdict(list)
        for file in files:
            if not file.content_hash:
                reason = refusal(file.format, file.size, self._workspace.settings.limits)
                yield file, Extract(problem=reason) if reason else NotNow("the limits have changed")
            elif file.format in CONVERTED:
                twins[self.fingerprint(file, has_problem=False)].append(file)
            elif parse and language_of(file.path):
                code.append(file)
            else:
                plain.append(file)
        yield from self._plain_texts(plain)
        if sum(file.size for file in code) < _CODE_FOR_WORKERS:
            yield from ((file, self._parse(file, in_worker=False)) for file in code)
        else:
            yield from each(partial(self._parse, in_worker=True), code, PARSERS)
            self._workspace.parser.close()
        unconverted = []
        for part in batches(twins.values(), 256, lambda same: same[0].size, 20e6):
            stored = self._stored([same[0] for same in part])
            unconverted += [same for same in part if same[0] not in stored]
            yield from ((file, stored[same[0]]) for same in part if same[0] in stored for file in same)
        for finished in in_flight(self._read, unconverted, CONVERTERS):
            self._store([(same[0], extract) for same, extract in finished if isinstance(extract, Extract)])
            yield from ((file, extract) for same, extract in finished for file in same)

    def preview(self, file: File, data: bytes) -> Extract:
        """The text of bytes that are in no source yet. Writes nothing. Raises Unavailable."""
        if reason := refusal(file.format, file.size, self._workspace.settings.limits):
            return Extract(problem=reason)
        return self._stored([file]).get(file) or self._extract(file, self._job(file, data))

    def keep(self, previews: list[tuple[File, Extract]]) -> None:
        """Stores what `preview` gave, so that it is not converted again."""
        converted = {
            file.content_hash: (file, extract) for file, extract in previews if file.format in CONVERTED
        }
        self._workspace.store.conversions.upsert(self._rows(list(converted.values())))

    def _plain_texts(self, files: list[File]) -> Iterator[tuple[File, Extract | NotNow]]:
        if len(files) == 1 or self._tree.readers > 1 or sum(map(_work_of, files)) < _TEXT_FOR_WORKERS:
            yield from each(lambda file: self._read([file]), files, self._readers(files))
            return
        # Loaded in this thread, since another would wait for the interpreter after each system call.
        parts = ([(file, self._load(file)) for file in part] for part in batches(files, 1000, _work_of, 1e6))
        for part, replies in each(self._in_worker, parts, PARSERS):
            for file, job in part:
                yield file, self._screened(file, next(replies)) if isinstance(job, Job) else job
        self._workspace.parser.close()

    def _readers(self, files: list[File]) -> int:
        """Few enough that the texts which they hold at once stay small."""
        largest = max((file.size for file in files), default=0)
        return max(1, min(self._tree.readers, _BYTES_AT_ONCE // (largest + 1)))

    def _in_worker(self, part: list[tuple[File, Job | Extract | NotNow]]) -> Iterator[Extract]:
        jobs = [job for _, job in part if isinstance(job, Job)]
        return iter(self._workspace.parser.convert_all(jobs) or map(self._done, jobs))

    def _parse(self, file: File, in_worker: bool) -> Extract | NotNow:
        settings, extract = self._workspace.settings, self._read([file])
        if isinstance(extract, NotNow) or not extract.text.strip():
            return extract
        if reason := reason_not_to_parse(extract.text, file.size, settings.limits):
            return without_symbols(extract, reason)
        if not in_worker:
            return parsed(extract.text, file.path)
        job = Job(extract.text.encode(), Format.CODE, settings.limits, settings.reading, file.path)
        try:
            reply = self._workspace.parser.convert(job)
        except Unavailable as error:
            return NotNow(str(error))
        return without_symbols(extract, reply.problem) if reply.problem else reply

    def _read(self, twins: list[File]) -> Extract | NotNow:
        """Reads the first of these files, all with the same bytes, that can be read."""
        for file in twins:
            if not isinstance(job := self._load(file), NotNow):
                break
        try:
            return job if isinstance(job, NotNow) else self._extract(file, job)
        except OSError as error:  # no worker could be started
            return NotNow(why_unreadable(error))
        except Unavailable as error:
            return NotNow(str(error))

    def _load(self, file: File) -> Job | Extract | NotNow:
        try:
            data = self._tree.read(file.path, FileStat(file.size, file.signature), file.content_hash)
        except OSError as error:
            return NotNow(why_unreadable(error))
        return self._job(file, data)

    def _job(self, file: File, data: bytes) -> Job | Extract:
        settings, kind = self._workspace.settings, file.format
        if data.startswith(_LFS_MARK):
            return _LFS_POINTER
        if kind is Format.WEB_PAGE or (kind not in CONVERTED and "charset=" in file.media_type):
            data = as_unicode(data, file.media_type)
        return Job(data, kind, settings.limits, settings.reading)

    def _extract(self, file: File, job: Job | Extract) -> Extract:
        return self._screened(file, self._done(job)) if isinstance(job, Job) else job

    def _done(self, job: Job) -> Extract:
        if job.kind in CONVERTED:
            return self._workspace.converter.convert(job)
        return read_directly(job.data, job.kind, job.reading)

    def _screened(self, file: File, extract: Extract) -> Extract:
        return _PRIVATE_KEY if holds_private_key(extract.text) and not self._is_allowed(file) else extract

    def _is_allowed(self, file: File) -> bool:
        return is_allowed(file.path, self._source.settings.allow)

    def _stored(self, files: list[File]) -> dict[File, Extract]:
        outcomes = (False,) if self._retry else (True, False)
        keys = {self.fingerprint(file, has_problem): file for has_problem in outcomes for file in files}
        columns = ["text", "title", "sections", "problem", "damaged"]
        rows = self._workspace.store.conversions.use(keys, columns, renew=self._save)
        successes_last = sorted(rows, key=lambda row: not row["problem"])
        return {keys[row["key"]]: Extract.from_row(row) for row in successes_last}

    def _rows(self, converted: list[tuple[File, Extract]]) -> list[Row]:
        return [
            {"key": self.fingerprint(file, bool(extract.problem)), "doc_id": file.doc_id}
            | extract.to_row()
            | {"damaged": extract.damaged}
            for file, extract in converted
        ]

    def _store(self, converted: list[tuple[File, Extract]]) -> None:
        if self._save:
            conversions, rows = self._workspace.store.conversions, self._rows(converted)
            conversions.upsert(rows) if self._retry else conversions.append(rows)
            conversions.keep_compact()


def _work_of(file: File) -> int:
    return file.size + _BYTES_A_FILE
