"""A document's mode and state, and the legal moves between states."""

from enum import StrEnum


class Mode(StrEnum):
    RAG = "rag"
    ARCHIVE = "archive"


class State(StrEnum):
    PENDING = "pending"  # seen in its source, not read yet
    INGESTING = "ingesting"  # its text is stored; chunks or vectors are still to come
    ACTIVE = "active"
    FAILED = "failed"
    DELETED = "deleted"


_AFTER_READING = {State.INGESTING, State.FAILED, State.DELETED}
_MOVES = {
    State.PENDING: _AFTER_READING,
    State.INGESTING: _AFTER_READING | {State.ACTIVE},
    State.ACTIVE: _AFTER_READING,
    State.FAILED: _AFTER_READING,
    State.DELETED: {State.PENDING},
}


def states_before(state: State) -> list[State]:
    """The states from which a document may move to `state`."""
    return [origin for origin, targets in _MOVES.items() if state in targets]
