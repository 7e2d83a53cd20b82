"""A git clone URL, with any credential held apart so that it is never shown or stored."""

import os
import re
from dataclasses import dataclass, field, replace
from typing import Self
from urllib.parse import unquote

from noesis_assets.config.buckets import is_bucket
from noesis_assets.domain.errors import UsageError

# Up to the last `@` before the host, since people paste tokens with `/` or `@` unescaped.
_URL = re.compile(
    r"(?P<scheme>[a-z][a-z0-9+.-]*)://(?:(?P<login>[^/]*|[^/:]*:(?!\d*/).*)@)?(?P<host>[^/]*)(?P<path>.*)",
    re.I | re.S,
)
_SCP_LIKE = re.compile(r"\w[\w.-]*@\w[\w.-]*:.+")
_SCHEMES = ("https", "http", "ssh", "git", "file")


@dataclass(frozen=True)
class Remote:
    url: str
    origin: str = ""  # the scheme and host to which the credential may go
    credential: tuple[str, str] | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, location: str) -> Self | None:
        """None for a folder or a bucket."""
        if is_bucket(location):
            return None
        if not (found := _URL.fullmatch(location)):
            return cls(location) if _SCP_LIKE.fullmatch(location) else None
        scheme, host, path = found["scheme"].lower(), found["host"], found["path"]
        if scheme not in _SCHEMES or "?" in host + path or not location.isprintable():
            raise UsageError(f"A git URL starts with one of {', '.join(_SCHEMES)}, and has no query.")
        if found["login"] and "@" in path:
            raise UsageError(
                "It is unclear where this URL's login ends: write `@` as %40 and `/` as %2F in it."
            )
        user, _, password = (found["login"] or "").partition(":")
        if scheme == "ssh":  # its user is no secret, and it takes no password
            return cls(f"ssh://{user}@{host}{path}" if user else f"ssh://{host}{path}")
        credential = (unquote(user), unquote(password)) if found["login"] else None
        return cls(f"{scheme}://{host}{path}", f"{scheme}://{host}", credential)

    def with_login_of(self, source: str) -> Self:
        user, _, password = os.environ.get(login_variable(source), "").partition(":")
        return replace(self, credential=(user, password)) if user and self.origin else self


def login_variable(source: str) -> str:
    """The environment variable that may hold `USER:TOKEN` for a source."""
    return "NOESIS_GIT_LOGIN_" + re.sub(r"\W", "_", source).upper()
