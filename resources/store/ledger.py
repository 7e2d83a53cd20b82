"""What all runs of all tenants have spent, as one small file for each UTC day."""

import json
from dataclasses import asdict
from datetime import date
from pathlib import Path

from filelock import FileLock

from noesis_assets.domain.atomic import write_atomically
from noesis_assets.domain.errors import StoreError
from noesis_assets.domain.spending import Caps, Spend


class Ledger:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def spent(self, day: date) -> Spend:
        file = self._file(day)
        try:
            return Spend(**json.loads(file.read_bytes()))
        except FileNotFoundError:
            return Spend()
        except TypeError, ValueError:
            raise StoreError(f"{file} is damaged: delete it, and the day's budget starts over.") from None

    def charge(self, day: date, amount: Spend, caps: Caps) -> str | None:
        """Records the amount, unless it would pass a cap, whose name is then returned."""
        with FileLock(self._folder / "lock", poll_interval=0.002):
            spent = self.spent(day)
            if not (broken := caps.broken_by(spent, amount)):
                write_atomically(self._file(day), json.dumps(asdict(spent + amount)))
        return broken

    def _file(self, day: date) -> Path:
        return self._folder / f"{day}.json"
