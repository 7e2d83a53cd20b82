"""Errors that are shown to the user as one sentence, with the exit status that each stands for."""


class NoesisError(Exception):
    """The work could not be done now; a later run can mend it."""

    exit_status = 1


class UsageError(NoesisError):
    """A wrong call or setting, which no retry mends."""

    exit_status = 2


class NotFound(UsageError):
    """The call names something that this tenant does not have."""


class Expired(NotFound):
    """It may have been there, but its time is up."""


class Conflict(UsageError):
    """The call does not fit the present state of what it names."""


class StoreError(NoesisError):
    """The store could not be read or written."""


class ModelError(NoesisError):
    """A model gave no usable answer.

    `detail` holds the provider's own words. They may quote the input, so they stay out of Dagster's history.
    """

    def __init__(self, message: str, detail: str = "") -> None:
        super().__init__(message)
        self.detail = detail


class InputRejected(ModelError):
    """The model refused this request, but may take a smaller one or other texts."""


class TimedOut(ModelError):
    """No answer came in time, although the provider may have done the work."""


class OverBudget(ModelError):
    """The request was not sent, since it might have passed a cap."""


class Overtaken(Exception):
    """A stage's inputs are behind their own, or changed while it ran. A later run has them whole."""


class WrongModel(ModelError, UsageError):
    """The model's name or key is wrong."""

    exit_status = 2
