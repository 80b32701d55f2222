"""The currencies and scales in which amounts are written. All text here is in lower case."""

import re

# The signs of each currency, apart from its code. Windows' Japanese and Korean code pages keep the
# yen and the won in the place of the backslash.
_SIGNS = {
    "usd": "$ us$ u$s",
    "cad": "$ c$ ca$ can$",
    "aud": "$ a$ au$",
    "nzd": "$ nz$",
    "hkd": "$ hk$",
    "sgd": "$ s$",
    "twd": "$ nt$ 元",
    "mxn": "$ mx$",
    "ars": "$",
    "clp": "$",
    "cop": "$",
    "brl": "$ r$",
    "pen": "s/",
    "eur": "€",
    "gbp": "£",
    "egp": "£ e£",
    "chf": "fr sfr",
    "sek": "kr",
    "nok": "kr",
    "dkk": "kr",
    "isk": "kr",
    "pln": "zł",
    "czk": "kč",
    "huf": "ft",
    "ron": "lei",
    "bgn": "лв",
    "rub": "₽ руб р",  # noqa: RUF001
    "uah": "₴ грн",
    "kzt": "₸",
    "try": "₺ tl",
    "ils": "₪",
    "aed": "",
    "sar": "﷼",
    "zar": "r",
    "ngn": "₦",
    "ghs": "₵ gh₵",
    "kes": "ksh",
    "inr": "₹ rs",
    "pkr": "₨ rs",
    "bdt": "৳",
    "jpy": "¥ jp¥ 円 \\",
    "cny": "¥ cn¥ 元 rmb",
    "krw": "₩ 원 \\",
    "thb": "฿",
    "vnd": "₫",
    "php": "₱",
    "idr": "rp",
    "myr": "rm",
}
_NAMES = {"dollars": "$", "euro": "€", "euros": "€", "pounds": "£", "yen": "jpy", "rupees": "rs"}
_SCALES = {
    "thousands": r"thousands?|k|000s?|x ?1,?000",
    "millions": r"millions?|m|mm|mn|mln|mio",
    "billions": r"billions?|b|bn",
}
SUFFIXES = {
    **dict.fromkeys(("k", "thousand"), "thousands"),
    **dict.fromkeys(("m", "mm", "mn", "million"), "millions"),
    **dict.fromkeys(("bn", "b", "billion"), "billions"),
}
"""What may follow the digits of an amount. The first for each scale labels output."""
_OTHER_SIGNS = "[¢¤֏؋៛\u20a0-\u20c0]"  # the rest of Unicode's currency symbols


def _alone(sign: str) -> str:
    """A pattern for the sign. Its letters must not be part of a longer word."""
    before = r"(?<![^\W\d])" * sign[0].isalpha()
    return before + re.escape(sign) + r"(?![^\W\d])\.?" * sign[-1].isalpha()


_ALL = {*_SIGNS, *_NAMES, *" ".join(_SIGNS.values()).split()}
CURRENCY = "|".join([*map(_alone, sorted(_ALL, key=lambda s: (-len(s), s))), _OTHER_SIGNS])


def currencies(sign: str) -> frozenset[str]:
    """What a sign can stand for: "$" and "USD" may be one currency, and "A$" and "USD" are two."""
    sign = sign.removesuffix(".")
    sign = _NAMES.get(sign, sign)
    codes = frozenset(code for code, signs in _SIGNS.items() if sign in signs.split())
    return codes or frozenset([sign])


def money_unit(currency: str | None, scale: str | None) -> str | None:
    """A label such as "$m", "EUR k" or "millions"."""
    if not currency:
        return scale
    sign = currency.upper() if currency in _SIGNS or "$" in currency else currency
    suffix = next((suffix for suffix, meant in SUFFIXES.items() if meant == scale), "")
    return f"{sign} {suffix}" if suffix and sign[-1].isalpha() else sign + suffix


def take_money(text: str) -> tuple[str | None, str | None, str]:
    """The first currency and the first scale in words such as "$m per year", and what is left."""
    text = re.sub(rf"\b([km])({'|'.join(_SIGNS)})\b", r"\1 \2", text)  # as in kEUR
    currency = scale = None
    if found := re.search(CURRENCY, text):
        currency = found[0]
        same = currencies(currency)
        text = re.sub(CURRENCY, lambda sign: " " if currencies(sign[0]) & same else " ¤ ", text)
    for name, words in _SCALES.items():
        text, count = re.subn(rf"(?<![\w,.])(?:{words})\b(?![,.]\d)", " ", text, count=1)
        if count:
            scale = name
            break
    return currency, scale, text
