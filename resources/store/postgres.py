"""Locks that hold across machines: PostgreSQL's advisory locks, which end with their connection."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import psycopg2

from noesis_assets.domain.errors import StoreError
from noesis_assets.domain.hashing import digest

# The server ends the connection of a machine that has vanished after about a minute.
_KEEPALIVE = "SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3"
_PATIENCE = {"connect_timeout": 10, "tcp_user_timeout": 30_000}
_MOST_IDLE = 4
_idle: dict[tuple[str, int], list[Any]] = defaultdict(list)  # connections, by server and process


class PostgresLocks:
    """A thread's locks share a connection. If that broke, it can take no more, and so cannot write."""

    def __init__(self, url: str, tenant: str) -> None:
        self._url = url.replace("+psycopg2", "", 1)
        self._tenant = tenant
        self._thread = threading.local()

    @contextmanager
    def holding(self, name: str, wait: bool = True) -> Iterator[None]:
        with ExitStack() as stack:
            if not (connection := getattr(self._thread, "connection", None)):
                connection = self._thread.connection = stack.enter_context(self._connection())
                stack.callback(delattr, self._thread, "connection")
            # Polled, because Ctrl-C cannot interrupt a query.
            while not self._call(connection, "pg_try_advisory_lock", name):
                if not wait:
                    raise TimeoutError
                time.sleep(0.01)
            stack.callback(self._release, connection, "pg_advisory_unlock", name)
            yield

    @contextmanager
    def marking(self, name: str) -> Iterator[None]:
        with self._connection() as connection:
            self._call(connection, "pg_advisory_lock_shared", name)
            try:
                yield
            finally:
                self._release(connection, "pg_advisory_unlock_shared", name)

    def is_marked(self, name: str) -> bool:
        with self._connection() as connection:
            return not self._call(connection, "pg_try_advisory_xact_lock", name)

    def _release(self, connection: Any, function: str, name: str) -> None:
        with suppress(StoreError):  # it went with the connection
            self._call(connection, function, name)

    def _call(self, connection: Any, function: str, name: str) -> Any:
        with _errors(), connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(%s)", [int(digest("noesis", self._tenant, name)[:15], 16)])
            return cursor.fetchone()[0]

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        idle = _idle[self._url, os.getpid()]
        try:
            connection = idle.pop()
            connection.cursor().execute("SELECT 1")
        except IndexError, psycopg2.Error:
            with _errors():
                connection = psycopg2.connect(self._url, application_name="noesis", **_PATIENCE)
                connection.autocommit = True
                connection.cursor().execute(_KEEPALIVE)
        try:
            yield connection
        except BaseException:
            connection.close()  # an interrupt may have left a lock on it
            raise
        idle.append(connection) if len(idle) < _MOST_IDLE else connection.close()


@contextmanager
def _errors() -> Iterator[None]:
    try:
        yield
    except psycopg2.ProgrammingError:  # its message may quote the password
        raise StoreError("store.locks is not a URL that PostgreSQL's client can read.") from None
    except psycopg2.Error as error:
        cause = str(error).partition("\n")[0]
        raise StoreError(f"The server in store.locks cannot be used: {cause}") from None
