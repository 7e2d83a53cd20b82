"""Every setting, with its default. The environment wins over noesis.toml."""

import re
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    StringConstraints,
    model_validator,
)
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict

from noesis_assets.config.buckets import is_bucket, split_bucket
from noesis_assets.config.remotes import Remote
from noesis_assets.domain.errors import UsageError
from noesis_assets.domain.hashing import digest
from noesis_assets.domain.states import Mode

LOCAL_PREFIX = "local:"
DEFAULT_MODEL = f"{LOCAL_PREFIX}Xenova/all-MiniLM-L6-v2"
DEFAULT_TENANT = DEFAULT_PROFILE = "default"
EXTRACTIVE = "extractive"  # the writer of summaries that need no LLM
UNRECORDED = "unrecorded"  # stands for an endpoint whose address may hold a credential

# Names become folder names and Dagster partition keys.
NAME_PATTERN = r"^\w[\w.-]{0,63}$"
Name = Annotated[str, StringConstraints(pattern=NAME_PATTERN)]


def _known_encoding(name: str) -> str:
    import chardet

    chardet.detect(b"", include_encodings=["utf-8", name])  # raises ValueError for one that it cannot detect
    return name


def _host(entry: str) -> str:
    """As it stands in a URL."""
    from yarl import URL

    host = entry if entry.count(":") < 2 or entry.startswith("[") else f"[{entry}]"
    if not host or set(host) & set("/@?#* "):
        raise ValueError("write a host's name or address, with a port if only that one is meant")
    return URL(f"//{host}").raw_authority


def recordable(api_base: str) -> str:
    return UNRECORDED if "@" in api_base or "?" in api_base else api_base


class Group(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class ProviderSettings(Group):
    model: str | None = Field(default=None, min_length=1)
    api_base: str | None = Field(default=None, pattern=r"^https?://\S+$")
    timeout_seconds: PositiveFloat = 60
    attempts: PositiveInt = 5


class EmbeddingSettings(ProviderSettings):
    concurrency: PositiveInt = 4
    batch_size: PositiveInt = 64
    max_input_tokens: int | None = Field(default=None, ge=16)
    usd_per_million_tokens: NonNegativeFloat | None = None


class LlmSettings(ProviderSettings):
    concurrency: PositiveInt = 8
    timeout_seconds: PositiveFloat = 300
    max_input_chars: int = Field(default=10_000, ge=2000)
    max_output_tokens: PositiveInt | None = None
    usd_per_million_tokens: tuple[NonNegativeFloat, NonNegativeFloat] | None = None  # input, output


class RerankSettings(ProviderSettings):
    timeout_seconds: PositiveFloat = 10
    attempts: PositiveInt = 1
    candidates: int = Field(default=30, ge=1, le=100)


class AskSettings(Group):
    model: str | None = Field(default=None, min_length=1)
    api_base: str | None = Field(default=None, pattern=r"^https?://\S+$")
    context_tokens: int = Field(default=3000, ge=200)
    max_output_tokens: PositiveInt | None = None
    min_similarity: float = Field(default=0.3, ge=-1, le=1)


class SummarySettings(Group):
    enabled: bool = True


class BudgetSettings(Group):
    usd_per_day: NonNegativeFloat = 10
    tokens_per_day: NonNegativeInt | None = None


class ChunkingSettings(Group):
    max_chars: int = Field(default=600, ge=100, le=100_000)


class ReadingSettings(Group):
    # One legacy code page a script: on a short note, two for the same script cannot be told apart.
    legacy_encodings: tuple[Annotated[str, AfterValidator(_known_encoding)], ...] = (
        *("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp874"),
        *("cp932", "euc_jis_2004", "gb18030", "big5hkscs", "cp949"),
    )
    ocr_languages: str = Field(default="eng", pattern=r"^\w[\w+/]*$")


class Limits(Group):
    file_mb: PositiveFloat = 500
    text_mb: PositiveFloat = 100
    unpacked_mb: PositiveFloat = 1000
    code_mb: PositiveFloat = 10
    pages: PositiveInt = 10_000
    seconds: PositiveInt = 600
    memory_mb: int = Field(default=8000, ge=1000)


class StoreSettings(Group):
    uri: str | None = Field(default=None, min_length=1)
    locks: str | None = Field(default=None, pattern=r"^postgres(ql)?(\+psycopg2)?://", repr=False)


class WorkerSettings(Group):
    broker: str | None = Field(default=None, pattern=r"^rediss?://", repr=False)
    files_per_batch: PositiveInt = 50
    texts_per_batch: PositiveInt = 4000
    summaries_per_batch: PositiveInt = 200


class WebSettings(Group):
    allow_hosts: tuple[Annotated[str, AfterValidator(_host)], ...] = ()
    delay_seconds: NonNegativeFloat = Field(default=0.5, le=60)
    timeout_seconds: PositiveFloat = 30
    max_redirects: NonNegativeInt = 10
    max_mb: PositiveFloat = 50
    review_hours: PositiveFloat = Field(default=24, le=8760)
    refresh_hours: NonNegativeFloat = Field(default=24, le=87_600)


class SourceSettings(Group):
    location: str = ""
    web: bool = False
    git: bool = False
    ref: str = ""
    mode: Mode = Mode.RAG
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    allow: tuple[str, ...] = ()
    collection: str = ""

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.web and self.model_fields_set - {"web", "collection"}:
            raise UsageError(
                "A web source takes no setting but `collection`: its pages come from `noesis web`."
            )
        if not (self.web or self.location):
            raise ValueError("it needs a location")
        if self.ref and not self.git:
            raise UsageError("A ref needs a git source: add --git, or `git = true`.")
        if self.git and is_bucket(self.location):
            raise UsageError("A bucket cannot be a git source: leave out --git.")
        if not re.fullmatch(r"(?![-+^])[^\s:*\0]*", self.ref):
            raise UsageError(f"{self.ref!r} cannot name a branch, tag or commit.")
        if is_bucket(self.location):
            split_bucket(self.location)
        elif not self.git and Remote.parse(self.location):
            raise UsageError("A URL needs a git source: add --git, or `git = true`.")
        return self


class TenantSettings(Group):
    embedding_profile: Name | None = None
    sources: dict[Name, SourceSettings] = {}


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="NOESIS_", env_nested_delimiter="__", env_ignore_empty=True, extra="forbid", frozen=True
    )

    embedding: EmbeddingSettings = EmbeddingSettings()
    profiles: dict[Name, EmbeddingSettings] = {}
    embedding_profile: Name = DEFAULT_PROFILE
    llm: LlmSettings = LlmSettings()
    rerank: RerankSettings = RerankSettings()
    ask: AskSettings = AskSettings()
    summaries: SummarySettings = SummarySettings()
    budget: BudgetSettings = BudgetSettings()
    chunking: ChunkingSettings = ChunkingSettings()
    reading: ReadingSettings = ReadingSettings()
    limits: Limits = Limits()
    store: StoreSettings = StoreSettings()
    workers: WorkerSettings = WorkerSettings()
    web: WebSettings = WebSettings()
    retention_days: NonNegativeFloat = Field(default=30, le=36_500)
    sources: dict[Name, SourceSettings] = {}
    tenants: dict[Name, TenantSettings] = {}

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    @model_validator(mode="after")
    def _names_exist(self) -> Self:
        if DEFAULT_PROFILE in self.profiles:
            raise UsageError(
                f"The profile {DEFAULT_PROFILE} is the table [embedding]: give this one another name."
            )
        if self.workers.broker and not (self.store.uri and self.store.locks):
            raise UsageError(
                "workers.broker needs a store.uri and a store.locks that every worker can reach."
            )
        for tenant in (DEFAULT_TENANT, *self.tenants):
            if (profile := self.profile_of(tenant)) not in (DEFAULT_PROFILE, *self.profiles):
                raise UsageError(
                    f"There is no embedding profile {profile}: add a table [profiles.{profile}]."
                )
            if sum(source.web for source in self.sources_of(tenant).values()) > 1:
                raise UsageError(f"The tenant {tenant} has more than one web source: keep one.")
        return self

    def profile_of(self, tenant: str) -> str:
        return self.tenants.get(tenant, TenantSettings()).embedding_profile or self.embedding_profile

    def embedding_of(self, tenant: str) -> EmbeddingSettings:
        return self.profiles.get(self.profile_of(tenant), self.embedding)

    def fingerprint(self) -> str:
        return digest(self.model_dump_json(exclude_defaults=True))

    def sources_of(self, tenant: str) -> dict[str, SourceSettings]:
        if tenant == DEFAULT_TENANT:
            return self.sources
        return self.tenants.get(tenant, TenantSettings()).sources
