"""litellm, kept off the network until it is called, with one retry policy and one set of errors."""

import importlib
import os
import warnings
from collections.abc import Callable
from functools import cache
from typing import Any

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from noesis_assets.config.settings import ProviderSettings
from noesis_assets.domain.errors import InputRejected, ModelError, TimedOut, WrongModel
from noesis_assets.domain.retry_after import seconds_asked
from noesis_assets.domain.spending import Price

_LONGEST_WAIT = 120  # seconds; a provider that asks for more is left to a later sync
_backoff = wait_exponential_jitter(multiplier=0.5, max=30, jitter=0.25)


@cache
def load_litellm() -> Any:
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # otherwise it loads any .env that it finds
    # Its own types draw warnings from pydantic, at the first reply and at each later one.
    warnings.filterwarnings("ignore", category=UserWarning, module="pydantic")
    litellm: Any = importlib.import_module("litellm")
    litellm.disable_hf_tokenizer_download = True
    litellm.DEFAULT_MAX_RETRIES = 0  # its OpenAI route takes `max_retries=0` for "use the default"
    litellm.suppress_debug_info = True
    return litellm


def facts_of(model: str) -> dict[str, Any]:
    """The model's entry in litellm's bundled table. `get_model_info` would call some providers."""
    table = load_litellm().model_cost
    return dict(table.get(model) or table.get(model.partition("/")[2]) or {})


def listed_price(model: str) -> Price | None:
    facts = facts_of(model)
    if facts.get("input_cost_per_token") is None:
        return None
    return Price(facts["input_cost_per_token"], facts.get("output_cost_per_token") or 0)


def has_provider(model: str, api_base: str | None) -> bool:
    try:
        load_litellm().get_llm_provider(model, api_base=api_base)
    except Exception:  # it raises several kinds for an unknown name
        return False
    return True


def count_tokens(text: str) -> int:
    """By OpenAI's tokenizer, the one that litellm has without a download."""
    return len(load_litellm().encoding.encode_ordinary(text))


def call_provider[T](
    model: str,
    settings: ProviderSettings,
    call: Callable[..., T],
    retry_timeouts: bool = True,
    **request: Any,
) -> T:
    """Makes one of litellm's calls, and again while the failure may pass."""
    # A server of one's own often needs no key, but OpenAI's client will not start without one.
    keyless = settings.api_base and model.startswith("openai/") and not os.getenv("OPENAI_API_KEY")
    request |= {"api_base": settings.api_base, "api_key": "none" if keyless else None}
    retrying = Retrying(
        retry=retry_if_exception(
            lambda error: _may_pass(error) and (retry_timeouts or _status(error) != 408)
        ),
        stop=stop_after_attempt(settings.attempts),
        wait=_wait,
        reraise=True,
    )
    try:
        return retrying(
            call, model=model, timeout=settings.timeout_seconds, max_retries=0, num_retries=0, **request
        )
    except Exception as error:  # litellm's errors share no class of its own
        raise translated(model, error) from None


def _status(error: BaseException) -> int:
    # litellm reports a key that was never set as a server error.
    text = str(error).lower()
    if "_api_key" in text and ("must be set" in text or "missing" in text):
        return 401
    return int(getattr(error, "status_code", None) or 0)


def _may_pass(error: BaseException) -> bool:
    status = _status(error)
    return (status in (408, 409, 429) or status >= 500) and _asked_wait(error) <= _LONGEST_WAIT


def _wait(state: RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return max(_backoff(state), _asked_wait(error))


def _asked_wait(error: BaseException | None) -> float:
    response = getattr(error, "response", None)
    headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", None) or {}
    return seconds_asked(headers.get("retry-after", "0"))


def translated(model: str, error: Exception) -> ModelError:
    detail = " ".join(str(error).split())[:300]
    match _status(error):
        case 401 | 403:
            return WrongModel(f"The provider of {model} needs a valid key in its usual variable.", detail)
        case 404:
            return WrongModel(f"The provider has no model {model}: check the name and api_base.", detail)
        case 400 | 413 | 422:
            return InputRejected(f"{model} refused the text.", detail)
        case 408:
            return TimedOut(
                f"{model} did not answer in time; try again, or raise its timeout_seconds.", detail
            )
        case 429:
            return ModelError(f"{model} is over its rate limit; try again later.", detail)
        case _:
            return ModelError(f"{model} did not answer; try again when it is back.", detail)
