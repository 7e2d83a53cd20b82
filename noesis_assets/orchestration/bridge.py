"""The resources through which assets and checks reach a workspace."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field

import dagster as dg
from pydantic import Field

from noesis_assets.config.home import Home
from noesis_assets.config.source import Source, SyncOptions
from noesis_assets.domain.errors import NoesisError
from noesis_assets.domain.results import Problem, StageResult
from noesis_assets.orchestration.narrowing import Narrowed
from noesis_assets.resources.store.locks import working_on
from noesis_assets.stages.workspace import Workspace


class RunOptions(dg.ConfigurableResource[None]):
    """The flags of `noesis sync`, as run configuration."""

    paths: list[str] = Field(default=[], description="Only these files and folders, relative to the source.")
    rehash: bool = Field(default=False, description="Trust no file stat or fingerprint.")
    allow_removals: bool = Field(
        default=False, description="Confirm that files that vanished at once were deleted."
    )
    refresh: bool = Field(default=False, description="First recheck those web pages that are due.")

    def plain(self) -> SyncOptions:
        return SyncOptions(tuple(self.paths), self.rehash, self.allow_removals)


@dataclass
class Bridge:
    """A command lends its open workspace, and reads the outcomes later. Otherwise each step opens one."""

    home: Home
    workspace: Workspace | None = None
    earlier: dict[str, StageResult] = field(default_factory=dict)  # the watcher's work, for a run to report
    narrowed: Narrowed | None = None
    results: dict[str, StageResult] = field(default_factory=dict)
    findings: dict[str, list[Problem]] = field(default_factory=dict)
    error: BaseException | None = None

    def call[T](self, partition: str, work: Callable[[Workspace, Source], T]) -> T:
        if self.workspace and self.error:  # a command stops at its first error
            raise dg.Failure("An earlier step failed.")
        tenant, _, source = partition.partition("/")
        try:
            with nullcontext(self.workspace) if self.workspace else Workspace(self.home, tenant) as workspace:
                found = workspace.source(source)
                with working_on(workspace.layout, source):
                    return work(workspace, found)
        except NoesisError as error:
            self.error = error
        except BaseException as error:
            self.error = error
            raise
        # Raised out here, or Dagster would record the cause, which may quote a document.
        raise dg.Failure(str(self.error))
