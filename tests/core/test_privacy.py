import pytest

from fraudsel.core.privacy import masked


@pytest.mark.parametrize(
    "card",
    [
        "4111111111111111",
        "4111 1111 1111 1111",
        "4111-1111-1111-1111",
        "3782 822463 10005",
        "4" * 19,
        "5" * 12,
    ],
)
def test_a_card_number_keeps_only_its_last_digits(card):
    shown = masked(f"no number: '{card}', in row 12")
    assert shown == f"no number: '****{card[-4:]}', in row 12"


@pytest.mark.parametrize(
    "text",
    [
        "2024-01-31 14:05:00",
        "0.30000000000000004",
        "card_precision@100",
        "recall_at_fpr@0.01",
        "1,754,155 rows",
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert masked(text) == text
