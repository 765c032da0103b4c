"""The one rule for what may be shown or stored of the user's values.

Text from the data is never stored as it is: a model knows a category by its `token`. Text that must be shown,
such as a bad cell in an error, goes through `masked`, which hides what identifies a card or a person.
"""

import hashlib
import re

_CARD_NUMBER = re.compile(
    r"(?<!\d)(?<!\d\.)(?:\d{8,}|\d{4}([ -])\d{4,6}\1(?:\d{4}\1)?\d?)(?P<last>\d{4})(?:[ -]\d{3})?(?!\d)"
)
_ADDRESS = re.compile(r"(?<![\w.+%-])[\w.+%-]+@(?=[\w-]*[A-Za-z])[\w-]+(?:\.[\w-]+)+")
_QUOTED = re.compile(r"""(?<!\w)(?:'[^']*'|"[^"]*")""")
# A library's message that holds one of these goes on to quote values from the rows.
_QUOTES_DATA = re.compile(
    r"convert|unknown categor|unseen|invalid literal|KeyError|not in (?:index|list)", re.I
)


def masked(value: object) -> str:
    """The text without card numbers and e-mail addresses.

    >>> masked("paid by 4111 1111 1111 1234, kim@example.com, at 0.30000000000000004")
    'paid by ****1234, [address hidden], at 0.30000000000000004'
    """
    return _ADDRESS.sub("[address hidden]", _CARD_NUMBER.sub(r"****\g<last>", str(value)))


def reason(error: BaseException) -> str:
    """Another library's error in one line that is fit to store.

    >>> reason(ValueError("could not convert string to float: 'Kim Lee'"))
    'ValueError: could not convert string to float: [value hidden]'
    """
    text = " ".join(f"{type(error).__name__}: {error}".split())[:2000]
    return masked(_QUOTED.sub("[value hidden]", text) if _QUOTES_DATA.search(text) else text)[:300]


def token(text: str) -> str:
    """What stands for a text value in models and caches. It hides the value from a reader, not from a guesser.

    >>> token("kim@example.com")[0], len(token("kim@example.com"))
    ('#', 13)
    """
    return "#" + hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=6).hexdigest()
