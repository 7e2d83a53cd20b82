"""litellm, kept off the network until it is called, with one retry policy and one set of errors."""

import importlib
import os
import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, TypeVar

from tenacity import RetryCallState, Retrying, retry_if_exception, stop_after_attempt, wait_exponential_jitter

from noesis_assets.domain.errors import InputRejected, ModelError, WrongModel

T = TypeVar("T")

_LONGEST_WAIT = 120  # seconds; a provider that asks for more is left to a later sync
_backoff = wait_exponential_jitter(multiplier=0.5, max=30, jitter=0.25)


@cache
def load_litellm() -> Any:
    os.environ.setdefault("LITELLM_LOCAL_MODEL_COST_MAP", "True")
    os.environ.setdefault("LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS", "True")
    os.environ.setdefault("LITELLM_MODE", "PRODUCTION")  # otherwise it loads any .env that it finds
    litellm: Any = importlib.import_module("litellm")
    litellm.disable_hf_tokenizer_download = True
    litellm.DEFAULT_MAX_RETRIES = 0  # its OpenAI route takes `max_retries=0` for "use the default"
    litellm.suppress_debug_info = True
    return litellm


def call_provider(model: str, attempts: int, request: Callable[[], T]) -> T:
    """Makes the request, again while the failure may pass. It must have litellm's own retries off."""
    retrying = Retrying(
        retry=retry_if_exception(_may_pass), stop=stop_after_attempt(attempts), wait=_wait, reraise=True
    )
    try:
        return retrying(request)
    except Exception as error:  # litellm's errors share no class of its own
        raise _translated(model, error) from None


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
    """Retry-After, which is either seconds or a date."""
    response = getattr(error, "response", None)
    headers = getattr(error, "litellm_response_headers", None) or getattr(response, "headers", None) or {}
    asked = headers.get("retry-after", "0")
    try:
        return float(asked) if asked[:1].isdigit() else parsedate_to_datetime(asked).timestamp() - time.time()
    except ValueError:
        return 0


def _translated(model: str, error: Exception) -> ModelError:
    detail = " ".join(str(error).split())[:300]
    match _status(error):
        case 401 | 403:
            return WrongModel(f"The provider of {model} needs a valid key in its usual variable.", detail)
        case 404:
            return WrongModel(f"The provider has no model {model}: check the name and api_base.", detail)
        case 400 | 413 | 422:
            return InputRejected(f"{model} refused the text.", detail)
        case 429:
            return ModelError(f"{model} is over its rate limit; sync again later.", detail)
        case _:
            return ModelError(f"{model} did not answer; sync again when it is back.", detail)
