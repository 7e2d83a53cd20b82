"""Who asked for something, and the ids that travel with the request."""

import uuid
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, Self

from pydantic import StringConstraints

Label = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=r"^[^\p{C}]+$")]
REQUEST_IDS = ("trace_id", "case_id", "workflow_id", "collection_id")


class Caller(NamedTuple):
    actor: str
    trace_id: str = ""
    case_id: str = ""
    workflow_id: str = ""
    collection_id: str = ""

    @property
    def ids(self) -> dict[str, str]:
        """Those that were given."""
        return {name: value for name in REQUEST_IDS if (value := getattr(self, name))}

    def following(self, earlier: Caller) -> Self:
        """With the earlier request's ids in place of the missing ones."""
        return self._replace(**earlier.ids | self.ids)

    def traced(self) -> Self:
        return self._replace(trace_id=self.trace_id or uuid.uuid4().hex)


def caller_of(row: Mapping[str, Any]) -> Caller:
    """The ids on a page or document."""
    return Caller("", *(row[name] for name in REQUEST_IDS))
