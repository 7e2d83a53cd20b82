"""A home: the folder with noesis.toml and .noesis/."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from noesis_assets.config.settings import (
    DEFAULT_TENANT,
    NAME_PATTERN,
    Settings,
    SourceSettings,
)
from noesis_assets.config.validation import parse_settings
from noesis_assets.domain.atomic import write_atomically
from noesis_assets.domain.errors import UsageError

SETTINGS_FILE = "noesis.toml"


def checked_name(kind: str, name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise UsageError(f"{name!r} cannot name a {kind}: use up to 64 letters, digits, '_', '.' and '-'.")
    return name


@dataclass(frozen=True)
class Home:
    root: Path

    @classmethod
    def find(cls, given: str | Path | None = None) -> Self:
        """`given` or NOESIS_HOME, else the nearest folder upward with a noesis.toml, else the current one."""
        if given := given or os.environ.get("NOESIS_HOME"):
            root = Path(os.path.expanduser(given)).resolve()
            if root.exists() and not root.is_dir():
                raise UsageError(f"The home {root} is not a folder.")
            return cls(root)
        here = Path.cwd()
        return cls(next((up for up in (here, *here.parents) if (up / SETTINGS_FILE).is_file()), here))

    @property
    def settings_file(self) -> Path:
        return self.root / SETTINGS_FILE

    @property
    def state(self) -> Path:
        return self.root / ".noesis"

    @property
    def dagster_home(self) -> Path:
        return self.state / "dagster"

    def resolve(self, location: str) -> Path:
        """A path from the settings, where a relative one starts at the home."""
        return Path(os.path.realpath(self.root / os.path.expanduser(location)))

    def settings(self) -> Settings:
        try:
            return parse_settings(tomllib.loads(self._settings_text()))
        except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
            raise UsageError(f"{self.settings_file} is not valid TOML in UTF-8: {error}.") from None

    def settings_mark(self) -> bytes:
        """Changes when noesis.toml does."""
        try:
            return self.settings_file.read_bytes()
        except OSError as error:
            return str(error).encode()

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Creates the state folder, and keeps other processes from changing the home's own files."""
        from filelock import FileLock

        self.state.mkdir(parents=True, exist_ok=True)
        with FileLock(self.state / "home.lock"):
            if not (self.state / ".gitignore").exists():
                write_atomically(self.state / ".gitignore", "*\n")
            yield

    def save_source(self, tenant: str, name: str, source: SourceSettings | None) -> None:
        """Writes a source to noesis.toml, or with None removes it. The user's comments and layout stay."""
        import tomlkit

        with self.lock():
            document = tomlkit.parse(self._settings_text())
            table: Any = document
            for key in ["sources"] if tenant == DEFAULT_TENANT else ["tenants", tenant, "sources"]:
                table = table.setdefault(key, tomlkit.table(is_super_table=True))
            if source is None:
                table.pop(name, None)
            else:
                table[name] = source.model_dump(mode="json", exclude_defaults=True)
            write_atomically(self.settings_file.resolve(), tomlkit.dumps(document))

    def _settings_text(self) -> str:
        return self.settings_file.read_text(encoding="utf-8-sig") if self.settings_file.exists() else ""
