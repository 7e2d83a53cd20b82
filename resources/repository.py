"""A git repository, local or behind a URL, read through its objects alone."""

import os
import re
import subprocess
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from noesis_assets.config.remotes import Remote
from noesis_assets.domain.errors import UsageError

_TIP = "refs/noesis/tip"
_OBJECT_ID = re.compile(r"[0-9a-f]{4,64}")
_HELPER = '!f() { printf "username=%s\\npassword=%s\\n" "$NOESIS_GIT_USER" "$NOESIS_GIT_PASSWORD"; }; f'


class GitFailure(OSError):
    """The repository gave no answer, which says nothing about its content."""


class TreeEntry(NamedTuple):
    mode: str
    object_id: str
    size: int
    path: str


class Repository:
    """With a `remote`, `folder` is a cache of it, which can be deleted at any time."""

    def __init__(self, folder: Path, remote: Remote | None = None) -> None:
        try:
            import git
        except ImportError:  # GitPython's way to say that it found no program
            raise UsageError("A git source needs the git program: install it.") from None
        self._folder = folder
        self._remote = remote
        self._git = git.Git()
        self._reader: Any = None
        self._reading = threading.Lock()
        git_dir = str(folder / ".git" if os.path.lexists(folder / ".git") else folder)
        self._git.update_environment(
            GIT_DIR=git_dir,  # a git hook has set its own, and git would otherwise look in the folders above
            GIT_ALLOW_PROTOCOL="file:git:http:https:ssh" if remote else "",
            GIT_TERMINAL_PROMPT="0",
            GIT_TEMPLATE_DIR="",  # the cache gets no hooks
        )

    def close(self) -> None:
        self._reader = None  # GitPython ends a process that it loses

    def tip(self, ref: str) -> str | None:
        """The commit that `ref`, or else HEAD, names now. None for a repository with no commits."""
        if self._remote:
            with FileLock(f"{self._folder}.lock"):
                return self._fetch(self._remote, ref)
        if not os.path.exists(self._folder):
            raise GitFailure("it is missing")
        return self._resolve(ref or "HEAD", ref)

    def entries(self, commit: str) -> Iterator[TreeEntry]:
        for line in self._run("ls-tree", "-r", "-l", "-z", "--full-tree", commit).split("\0")[:-1]:
            facts, _, path = line.partition("\t")
            mode, _, object_id, size = facts.split()
            if size == "BAD":
                raise GitFailure("some of its objects are missing")
            yield TreeEntry(mode, object_id, int(size.strip("-") or 0), path)

    def blob(self, object_id: str) -> bytes:
        with self._reading:
            try:
                # GitPython's own reader needs git 2.42, which Debian 12 and Ubuntu 22.04 lack.
                self._reader = reader = self._reader or self._git.execute(
                    ["git", "cat-file", "--batch"], istream=subprocess.PIPE, as_process=True
                )
                reader.stdin.write(f"{object_id}\n".encode())
                reader.stdin.flush()
                _, _, size = reader.stdout.readline().split()
                if len(data := bytes(reader.stdout.read(int(size)))) == int(size) and reader.stdout.read(1):
                    return data
            except OSError, ValueError:
                pass
            self.close()
            raise GitFailure("git no longer has its content")

    def _resolve(self, name: str, asked: str) -> str | None:
        try:
            return self._run("rev-parse", "--verify", "--end-of-options", f"{name}^{{commit}}").strip()
        except GitFailure:
            has_refs = self._run("for-each-ref", "--count=1")
        if asked or has_refs:
            raise GitFailure(f"it has no branch, tag or commit {asked or 'HEAD'}")
        return None

    def _fetch(self, remote: Remote, ref: str) -> str | None:
        # Ours are the only processes in the cache, so such a file is what a killed one left.
        for stale in (*self._folder.glob("*.lock"), *self._folder.glob("refs/**/*.lock")):
            stale.unlink()
        self._run("init", "--bare", "--quiet")
        # The URL is given each time and no remote is set up, so git stores nothing of it.
        fetch = (
            "-c",
            "gc.autoDetach=false",
            "fetch",
            "--force",
            "--no-tags",
            "--no-write-fetch-head",
        )
        try:
            self._run(*fetch, "--depth=1", "--", remote.url, f"{ref or 'HEAD'}:{_TIP}")
            return self._resolve(_TIP, ref)
        except GitFailure:
            if not ref and not self._run("ls-remote", "--", remote.url):
                return None
            if not _OBJECT_ID.fullmatch(ref):
                raise
        # A server takes only a whole commit id, and some not even that.
        deepen = ["--unshallow"] if (self._folder / "shallow").exists() else []
        self._run(
            *fetch,
            *deepen,
            "--prune",
            "--",
            remote.url,
            "refs/heads/*:refs/heads/*",
            "refs/tags/*:refs/tags/*",
        )
        return self._resolve(ref, ref)

    def _run(self, *arguments: str) -> str:
        # A stalled server ends the command; a slow one does not.
        options = ["-c", "http.lowSpeedLimit=1", "-c", "http.lowSpeedTime=60"]
        secrets = {}
        if self._remote and self._remote.credential:
            # The user's own helpers are left out, since they would store it.
            options += [
                "-c",
                "credential.helper=",
                "-c",
                f"credential.{self._remote.origin}.helper={_HELPER}",
            ]
            secrets = dict(
                zip(("NOESIS_GIT_USER", "NOESIS_GIT_PASSWORD"), self._remote.credential, strict=True)
            )
        status, output, complaint = self._git.execute(
            ["git", *options, *arguments],
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
            env=secrets,
        )
        if status:
            raise GitFailure(_cause(complaint))
        return os.fsdecode(output)


def _cause(complaint: str) -> str:
    if "not a git repository" in complaint:
        return "it is not the top folder of a git repository"
    if "promisor remote" in complaint or "lazy fetching" in complaint:
        return "it is a partial clone that lacks content: use its URL, or a full clone"
    if "terminal prompts disabled" in complaint:
        return "it needs a login: set up a git credential helper, or NOESIS_GIT_LOGIN_<SOURCE>"
    lines = [line for line in complaint.splitlines() if line.startswith(("fatal:", "error:", "ssh:"))]
    return f"git says: {(lines or [complaint])[0].removeprefix('fatal: ').strip()}"
