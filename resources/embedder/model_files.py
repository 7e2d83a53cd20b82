"""Finding a local model's files: in a folder, in Hugging Face's cache, or by downloading them."""

import os
from pathlib import Path

from noesis_assets.config.settings import DEFAULT_MODEL, LOCAL_PREFIX
from noesis_assets.domain.errors import ModelError, WrongModel

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read when the hub is first imported

_WEIGHTS = ("onnx/model.onnx", "model.onnx")
_CONFIG = ("tokenizer.json", "tokenizer_config.json", "sentence_bert_config.json", "1_Pooling/config.json")


def weights_in(folder: Path) -> Path | None:
    return next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)


def model_folder(name: str, home: Path) -> Path:
    """Uses the network only for a model that is not on this machine yet."""
    location = name.removeprefix(LOCAL_PREFIX)
    folder = home / os.path.expanduser(location)
    if not folder.is_dir() and not location.startswith(("/", ".", "~")):
        folder = _cached(location) or _download(name, location)
    if not (weights_in(folder) and (folder / "tokenizer.json").is_file()):
        raise WrongModel(f"embedding.model is {name}, which has no tokenizer.json and onnx/model.onnx.")
    return folder


def _cached(repository: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    for weights in _WEIGHTS:
        try:
            found = try_to_load_from_cache(repository, weights)
        except ValueError:
            return None
        if isinstance(found, str) and (folder := Path(found.removesuffix(weights))).is_dir():
            return folder if (folder / "tokenizer.json").is_file() else None
    return None


def _download(name: str, repository: str) -> Path:
    from huggingface_hub import snapshot_download
    from huggingface_hub.errors import HFValidationError

    try:
        # The weights come last, so that having them means having everything.
        snapshot_download(repository, allow_patterns=[*_CONFIG, *(f"{name}_data" for name in _WEIGHTS)])
        return Path(snapshot_download(repository, allow_patterns=list(_WEIGHTS)))
    except Exception as error:  # the hub passes on the errors of its HTTP library and of the disk
        statuses = {getattr(getattr(e, "response", None), "status_code", 0) for e in (error, error.__cause__)}
        if isinstance(error, HFValidationError) or (statuses & {401, 403, 404} and name != DEFAULT_MODEL):
            raise WrongModel(
                f"embedding.model is {name}, which is neither a folder nor a model on Hugging Face."
            ) from error
        raise ModelError(
            f"The model {repository} could not be downloaded from huggingface.co. Check the connection, or "
            f"copy its files to this machine and set embedding.model to {LOCAL_PREFIX}/path/to/folder."
        ) from error
