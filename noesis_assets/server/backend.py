"""What the routes work with, and whose request this is."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPBearer

from noesis_assets.api import Noesis
from noesis_assets.config.settings import DEFAULT_TENANT
from noesis_assets.domain.callers import REQUEST_IDS, Caller
from noesis_assets.domain.errors import Conflict
from noesis_assets.domain.hashing import digest
from noesis_assets.resources.store.keys import KeyRecord, Keys, new_key
from noesis_assets.server.bodies import Body
from noesis_assets.stages.workspace import Workspace
from noesis_assets.web.coordinator import Coordinator


@dataclass
class Backend:
    workspace: Callable[[str], Workspace]  # by tenant, with its models loaded
    coordinator: Coordinator
    is_watching: Callable[[], bool]
    dagster_url: str
    _passing_keys: dict[str, KeyRecord] = field(default_factory=dict)

    def sign_in_key(self, tenant: str) -> str:
        """A key that ends with this process."""
        key, record = new_key(tenant, "sign-in link")
        self._passing_keys[digest(key)] = record
        return key

    def find_key(self, key: str) -> KeyRecord | None:
        return self._passing_keys.get(digest(key)) or Keys(self.workspace(DEFAULT_TENANT).layout.keys).find(
            key
        )


class Access:
    """The key alone decides the tenant, and a route reaches data only through this."""

    def __init__(self, request: Request) -> None:
        self.backend: Backend = request.app.state.backend
        self.key: KeyRecord = request.state.key
        self.workspace = self.backend.workspace(self.key.tenant)
        self.noesis = Noesis.on(self.workspace)

    def caller(self, body: Body | None = None) -> Caller:
        body, tenant = body or Body(), self.key.tenant
        if body.tenant_id not in (None, tenant):
            raise HTTPException(403, f"tenant_id: this key is for the tenant {tenant}.")
        self.check_profile(body.embedding_profile)
        actor = f"key {self.key.id}" + (f" ({self.key.name})" if self.key.name else "")
        return Caller(actor, *(getattr(body, name) or "" for name in REQUEST_IDS))

    def check_profile(self, named: str | None) -> None:
        if named not in (None, profile := self.workspace.settings.profile_of(self.key.tenant)):
            raise Conflict(f"embedding_profile: this tenant uses {profile}, and one at a time.")


async def _access(request: Request, _: Annotated[object, Depends(HTTPBearer())]) -> Access:
    """A coroutine, which saves each request a trip to another thread. The scheme is named for the schema."""
    return Access(request)


Accessed = Annotated[Access, Depends(_access)]
