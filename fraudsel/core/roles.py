"""The one vocabulary: the handbook's name for each column that holds a role."""

from collections.abc import Collection

from fraudsel.core.errors import InputError

TIME = "TX_DATETIME"
LABEL = "TX_FRAUD"
CARD = "CUSTOMER_ID"
TERMINAL = "TERMINAL_ID"
AMOUNT = "TX_AMOUNT"
ID = "TRANSACTION_ID"
LABEL_TIME = "TX_LABEL_DATETIME"
CURRENCY = "TX_CURRENCY"
DECLINED = "TX_DECLINED"
WEIGHT = "TX_WEIGHT"

ROLES = {
    "time": TIME,
    "label": LABEL,
    "card": CARD,
    "terminal": TERMINAL,
    "amount": AMOUNT,
    "id": ID,
    "label_time": LABEL_TIME,
}

# Where a row came from, added by the reader on request.
FILE = "file"
LINE = "line"


def require(columns: Collection[str], *roles: str, purpose: str) -> None:
    """Refuse a table that lacks a role, listing its columns and the flag that maps one."""
    for role in roles:
        if ROLES[role] not in columns:
            raise InputError(
                f"{purpose} needs the {role} column, and none is named. The columns are "
                f"{', '.join(map(str, columns))}: name one with --column {role}=NAME "
                f'(in Python, columns={{"{role}": "NAME"}}).'
            )
