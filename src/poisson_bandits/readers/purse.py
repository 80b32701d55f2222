"""The one unit of money of a problem, and the conversion of amounts to it."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal

from poisson_bandits.model.checks import InputError
from poisson_bandits.model.text import listing
from poisson_bandits.readers.cells import Cell
from poisson_bandits.readers.clock import PAYOFFS
from poisson_bandits.readers.faults import Faults
from poisson_bandits.readers.money import currencies, money_unit, take_money
from poisson_bandits.readers.quantities import as_quantity, plain

SUMS = ("npv", "bad_npv", "launch_cost", "cost")
_POWERS = {None: 0, "thousands": 3, "millions": 6, "billions": 9}


@dataclass(frozen=True)
class Purse:
    """An amount with no scale in its cell or its heading is in ``bare``."""

    label: str | None = None
    currency: str | None = None
    scale: str | None = None
    bare: str | None = None

    def amount(self, cell: Cell, value: float) -> float:
        """A value that was read from the cell, in the problem's scale."""
        scale = (
            cell.quantity().scale
            or cell.remark.scale
            or (None if cell.remark.currency else self.bare)
        )
        shift = _POWERS[scale] - _POWERS[self.scale]
        return float(Decimal(repr(value)).scaleb(shift)) if shift else value

    def check(self, cell: Cell) -> None:
        """Refuse an amount from outside the file, if it may be in other money."""
        found = cell.quantity()
        if found.currency and self.currency and not _one([found.currency, self.currency]):
            raise InputError(f"is in other money than the rest, which are in {self.label}.")
        if found.value and found.currency and self.scale and not found.scale:
            raise InputError(
                f"may or may not be in {self.label}, as the rest are. "
                "Give a bare number in that unit, or one such as 500k or 1.5m."
            )


def choose_purse(cells: Iterable[Cell], stated: str | None, faults: Faults) -> Purse:
    """The unit that is ``stated``, or else that of the payoffs. Any will do, if all share it."""
    currency, bare, _ = take_money(plain(stated or ""))
    amounts = [
        (cell, found)
        for cell in cells
        if cell.field in PAYOFFS + SUMS and (found := as_quantity(cell.value)) and found.value
    ]
    headed = any(cell.remark.scale for cell, _ in amounts)
    scales: dict[str, Cell] = {}
    signs: dict[str, Cell | None] = {currency: None} if currency else {}
    of_payoffs, unsure = set(), False
    for cell, found in amounts:
        remark = cell.remark
        scale = found.scale or remark.scale
        if remark.percent or not found.percent:
            scales.setdefault(scale or ("per cent" if remark.percent else "ones"), cell)
            # Beside a heading in millions, a cell's "$" may be only its format.
            in_ones = remark.currency or (found.currency and not headed)
            unsure |= remark.percent or not (scale or in_ones or stated)
        if cell.field in ("reward", "expected_reward", "npv"):
            of_payoffs.add(remark.scale or scale)
        for sign in filter(None, [found.currency, remark.currency]):
            signs.setdefault(sign, cell)
    if unsure and len(scales) > 1:
        _mixed(scales, "Give each column its unit, as in 'study cost ($k)'.", faults)
    if not _one(signs):
        _mixed({sign.upper(): cell for sign, cell in signs.items()}, "Convert them.", faults)
    if stated:
        return Purse(stated, currency, bare, bare)
    currency = min(signs, key=lambda sign: (len(sign), sign), default=None)
    scale = max(of_payoffs, key=_POWERS.__getitem__, default=None)
    return Purse(money_unit(currency, scale), currency, scale)


def _one(signs: Iterable[str]) -> bool:
    meanings = [*map(currencies, signs)]
    return not meanings or bool(frozenset.intersection(*meanings))


def _mixed(units: dict[str, Cell] | dict[str, Cell | None], remedy: str, faults: Faults) -> None:
    places = [f"{unit} ({cell.where if cell else 'money_unit'})" for unit, cell in units.items()]
    last = [*units.values()][-1]
    text = f"Amounts are in {listing(places)}, and there must be one unit of money. {remedy}"
    faults.add(text, *((last.row, last.column, last.field) if last else ()))
