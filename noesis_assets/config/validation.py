"""Settings from what a user wrote, or an error that names the wrong one."""

from difflib import get_close_matches
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_settings import SettingsError

from noesis_assets.config.settings import Group, Settings
from noesis_assets.domain.errors import UsageError


def parse_settings(from_file: dict[str, Any]) -> Settings:
    """The file's values under the environment's. Raises UsageError, naming the first wrong setting."""
    try:
        # Checked here, since pydantic would take a key such as `_env_file` for an instruction to itself.
        if unknown := from_file.keys() - Settings.model_fields.keys():
            raise _unknown_setting(min(unknown))
        return Settings(**from_file)
    except SettingsError as error:
        raise UsageError(f"A NOESIS_ variable cannot be read ({error}); write a list as JSON.") from None
    except ValidationError as error:
        first = error.errors()[0]
        name = ".".join(str(part) for part in first["loc"])
        if first["type"] != "extra_forbidden":
            raise UsageError(f"The setting {name} is wrong: {first['msg']}.") from None
        raise _unknown_setting(name) from None


def _unknown_setting(name: str) -> UsageError:
    close = get_close_matches(name, [*setting_names(), *Settings.model_fields], n=1, cutoff=0.7)
    hint = f"did you mean {close[0]}?" if close else "check noesis.toml and the NOESIS_ variables."
    return UsageError(f"There is no setting {name}; {hint}")


def setting_names(group: type[BaseModel] = Settings) -> list[str]:
    """The dotted name of each setting."""
    names = []
    for name, field in group.model_fields.items():
        kind = field.annotation
        if not get_args(kind) and isinstance(kind, type) and issubclass(kind, Group):
            names += [f"{name}.{inner}" for inner in setting_names(kind)]
        else:
            names.append(name)
    return names
