"""The one vocabulary: each role that a column can hold, and the handbook's name for that column."""

from typing import Literal, NamedTuple

TIME = "TX_DATETIME"
LABEL = "TX_FRAUD"
CARD = "CUSTOMER_ID"
TERMINAL = "TERMINAL_ID"
AMOUNT = "TX_AMOUNT"
ID = "TRANSACTION_ID"
LABEL_TIME = "TX_LABEL_DATETIME"
REVERSED_TIME = "TX_REVERSED_DATETIME"
CURRENCY = "TX_CURRENCY"
DECLINED = "TX_DECLINED"
WEIGHT = "TX_WEIGHT"

# The rate by which the reader multiplied an amount. It marks the row as converted, whatever befalls the frame.
RATE = "TX_RATE"
# Where a row came from, added by the reader on request.
FILE = "file"
LINE = "line"

Kind = Literal["time", "label", "id", "amount", "currency", "status", "weight"]


class Role(NamedTuple):
    name: str
    column: str
    kind: Kind
    """Which parser reads it."""
    help: str
    hints: tuple[str, ...] = ()
    """Patterns over the words of a column's name that suggest the role, the surest first."""
    avoid: str = "(?!)"
    """A pattern for names that fit a hint, and mean something else."""
    joinable: bool = False
    """It may be made of several columns."""
    filled: bool = False
    """No row may leave it blank."""
    later: bool = False
    """It is known only after the payment, so rows to score may lack it."""


TIME_WORDS = r"time|date|when|created|\b(ts|dt|at|day|epoch)\b"
_ABOUT_A_FRAUD = r"label|charge ?back|cbk|dispute|report|fraud"
_NO_ENTITY = r"last|bin\b|type|brand|country|present|categ"

_ROWS = (
    Role(
        "time", TIME, "time", "When the payment was made.",
        (r"(trans|tx|event|purchase|order|payment).*(time|date)", r"creat", TIME_WORDS, ""),
        rf"{_ABOUT_A_FRAUD}|birth|\bdob\b|expir|\bdue\b|refund|updat|modif|open|sign ?up|regist|join|since|hire|"
        r"last|first|ship|deliver|available|payout|export|(account|customer|user|card) creat",
        joinable=True, filled=True,
    ),
    Role(
        "label", LABEL, "label", "Whether it was a fraud.",
        (r"fraud|cbk|charge ?back|label", r"class|target|outcome|exited|churn|disputed$|\by\b"),
        r"\b(reason|code|type|scenario|category|amount|amt|fee|id|score|scoring|offset|count|check|flagged)\b",
        later=True,
    ),
    Role(
        "card", CARD, "id", "Who paid: a card, an account or a customer.",
        (
            r"\b(card|cc) ?(fingerprint|hash|token)",
            r"\b(card|cc) ?(id|num|no|$)|\bpan\b",
            r"\b(cust\w*|user|account|client|entity|shopper|payer|buyer) ?(id|num|no|ref|$)",
            r"\b(from|cust\w*|shopper|payer|buyer) e ?mail",
        ),
        rf"{_NO_ENTITY}|merchant|company|seller|shopper pan", joinable=True,
    ),
    Role(
        "terminal", TERMINAL, "id", "Where it was paid: a terminal, a shop or a merchant.",
        (r"\b(terminal|merchant|store|shop|pos|seller) ?(id|num|no|name|$)",), _NO_ENTITY, joinable=True,
    ),
    Role(
        "amount", AMOUNT, "amount", "The sum paid.",
        (
            r"^((trans\w*|tx|txn|payment|order|main|gross) )?(amount|amt)$|^gross$",
            r"amount|\bamt\b|gross",
            r"price|value|total|\bsum\b|betrag|montant|importe|valor",
        ),
        r"refund|dispute|charge ?back|fee|tax|ship|insur|discount|balance|\btip|option|score|count\b|currency",
    ),
    Role(
        "id", ID, "id", "The payment's own id.",
        (r"^(trans\w*|tx|txn|event|payment|charge|psp)? ?(id|ref|reference)$", r"^order ?(id|ref|reference)$"),
        joinable=True, filled=True,
    ),
    Role(
        "label_time", LABEL_TIME, "time", "When the label became known.",
        (_ABOUT_A_FRAUD,), r"\bdue\b|deadline|evidence|revers|clos", joinable=True, later=True,
    ),
    Role(
        "reversed_time", REVERSED_TIME, "time", "When a reported fraud was found genuine after all.",
        joinable=True, later=True,
    ),
    Role(
        "currency", CURRENCY, "currency", "The amount's currency.",
        (r"^((trans\w*|tx|txn|main|gross) )?(currency|ccy|curr?)( code)?$", r"currency|\bccy\b"),
        r"convert|fee|\bnet\b|settle|transfer",
    ),
    Role(
        "declined", DECLINED, "status", "Whether it was declined, and so could bring no chargeback.",
        (r"declined|blocked|refused|rejected", r"status|state|result|outcome|response|decision|type", ""),
        rf"{_ABOUT_A_FRAUD}|3 ?ds?\b|secure|authentic|avs|cv[cv]|check|verif|address|kyc|account|prev|last|prior|"
        r"count|deliver|ship|refund|reason",
        later=True,
    ),
    Role(
        "weight", WEIGHT, "weight", "How many payments the row stands for, in a sampled export.",
        (r"(sampl\w*|row) weight",), later=True,
    ),
)  # fmt: skip

TABLE = {role.name: role for role in _ROWS}
ROLES = {role.name: role.column for role in _ROWS}
RESERVED = (*ROLES.values(), RATE)
