"""What all runs of all tenants have spent, as one small file for each UTC day."""

import json
from dataclasses import asdict
from datetime import date

from noesis_assets.domain.errors import StoreError
from noesis_assets.domain.spending import Caps, Spend
from noesis_assets.resources.store.layout import StoreLayout
from noesis_assets.resources.store.locks import locks_of
from noesis_assets.resources.store.places import Place, write


class Ledger:
    def __init__(self, layout: StoreLayout) -> None:
        self._folder = layout.root
        self._locks = locks_of(layout)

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
        with self._locks.holding("write"):
            spent = self.spent(day)
            if not (broken := caps.broken_by(spent, amount)):
                write(self._file(day), json.dumps(asdict(spent + amount)))
        return broken

    def _file(self, day: date) -> Place:
        return self._folder / f"{day}.json"
