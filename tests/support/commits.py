"""Acting at the moments between a sync's writes."""

from contextlib import contextmanager
from unittest import mock

from noesis_assets.resources.store.table import Table


@contextmanager
def watching_commits(after):
    """Calls `after(table)` following each commit to any table."""
    commit = Table.commit

    @contextmanager
    def watched(table):
        with commit(table) as lance:
            yield lance
        after(table)

    with mock.patch.object(Table, "commit", watched):
        yield
