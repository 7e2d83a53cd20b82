"""Hard caps on a run and on a day.

The most that a request can cost is charged before it is sent, and the rest is given back afterwards. So
neither requests in flight, nor other processes, nor a kill can take spending past a cap.
"""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from datetime import UTC, date, datetime

from noesis_assets.config.settings import BudgetSettings
from noesis_assets.domain.errors import ModelError, OverBudget, TimedOut
from noesis_assets.domain.spending import Caps, Spend
from noesis_assets.resources.store.ledger import Ledger

_DRAWN_AHEAD = 8  # requests; a write to the ledger for each would hold up the next
_AHEAD_UNTIL = 0.8  # of a cap; nearer to it, idle credit would have other processes refused
_RUN_CAPS = {"llm_calls": "--max-llm-calls", "tokens": "--max-tokens", "usd": "--max-cost"}


@dataclass
class Bill:
    cost: Spend
    is_begun: bool = False  # a part of the reply has arrived

    def report(self, cost: Spend) -> None:
        self.cost = cost if cost.tokens else self.cost  # some servers report no usage


class Budget:
    """Without a ledger, the day is neither capped nor charged."""

    def __init__(self, ledger: Ledger | None, settings: BudgetSettings) -> None:
        self._run_caps = Caps()
        self.unpriced: set[str] = set()  # the models that were called although no price is known
        self.refused_on: date | None = None  # the day whose cap held a request of this run back
        self._ledger = ledger
        tokens = math.inf if settings.tokens_per_day is None else settings.tokens_per_day
        self._day_caps = Caps(tokens=tokens, usd=settings.usd_per_day)
        self._spent = Spend()
        self._credit: dict[date, Spend] = defaultdict(Spend)  # charged to that day, and not used yet
        self._in_flight = 0
        self._turn = threading.Condition()

    def start_run(self, caps: Caps) -> None:
        self._run_caps, self._spent, self.refused_on = caps, Spend(), None

    def pay[T](self, most: Spend, request: Callable[[], tuple[T, Spend]]) -> tuple[T, Spend]:
        """Makes the request, which returns what it really cost, or raises OverBudget. Thread-safe."""
        with self.paying(most) as bill:
            result, reported = request()
            bill.report(reported)
        return result, bill.cost

    @contextmanager
    def paying(self, most: Spend) -> Iterator[Bill]:
        day, bill = self._reserve(most), Bill(most)
        try:
            yield bill
        except ModelError as error:
            if not (isinstance(error, TimedOut) or bill.is_begun):  # those may have been billed
                bill.cost = Spend(most.llm_calls)
            raise
        finally:
            self._settle(day, bill.cost + -most)

    def _reserve(self, most: Spend) -> date:
        with self._turn:
            while True:
                day = datetime.now(UTC).date()
                if cap := self._run_caps.broken_by(self._spent, most):
                    refusal = f"The run has reached its {_RUN_CAPS[cap]}; sync again to go on."
                elif cap := self._draw(day, most):
                    self.refused_on = self.refused_on if self._in_flight else day
                    refusal = (
                        f"Today's budget.{cap}_per_day is reached; raise it, or sync after midnight UTC."
                    )
                else:
                    self._spent += most
                    self._in_flight += 1
                    return day
                if not self._in_flight:
                    raise OverBudget(refusal)
                self._turn.wait()

    def _draw(self, day: date, most: Spend) -> str | None:
        """Takes `most` from the credit. Returns the name of the cap that keeps it from being topped up."""
        credit = self._credit[day]
        if self._ledger and Caps(*astuple(credit)).broken_by(Spend(), most):
            ahead = Spend(*(_DRAWN_AHEAD * part for part in astuple(most)))
            early = Caps(*(_AHEAD_UNTIL * cap for cap in self._day_caps))
            for wanted, caps in [(ahead, early)] * bool(self._in_flight) + [(most, self._day_caps)]:
                if not (cap := self._ledger.charge(day, wanted + -credit, caps)):
                    credit = wanted
                    break
            else:
                return cap
        self._credit[day] = credit + -most
        return None

    def _settle(self, day: date, correction: Spend) -> None:
        with self._turn:
            self._spent += correction
            self._credit[day] += -correction
            self._in_flight -= 1
            self._turn.notify_all()
            while self._credit and not self._in_flight:
                day, unused = self._credit.popitem()
                if self._ledger:
                    self._ledger.charge(day, -unused, Caps())
