"""The sender reads what to mend, in their own labels and language, and nothing of our set-up."""

import pytest

from tests.support.pages import words_of

COLUMNS = [
    {"name": "order_id", "type": "integer", "aliases": ["Sipariş No"]},
    {"name": "amount", "type": "decimal", "scale": 2, "min": 1, "aliases": ["Tutar (TL)", "Bedel"]},
]
KEYS = {
    "columns": COLUMNS,
    "fields": {"grand": {"pattern": "^Genel Toplam;(.+)", "type": "decimal", "scale": 2}},
    "gates": {"totals": ["sum(amount) = grand"]},
}


def page_for(home, text, locale="tr_TR"):
    home.feed(locale=locale, **KEYS)
    home.deliver("orders_izmir_20260303.csv", text)
    (page,) = home.root.glob("data/orders/hatali/*.report.html")
    words = words_of(page)
    ours = ("order_id", "amount", "grand", "gates", "yaml", "inbox-assets", "aliases", "`", "sum(")
    assert [word for word in ours if word in words] == []
    return words


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        (
            "Sipariş No;Fiyat\n1;5,00\nGenel Toplam;5,00\n",
            "Bir sütun eksik Satır 1 Beklenen “Tutar (TL)” Yerine bulunan “Fiyat”",
        ),
        (
            "Sipariş No;Bedel\n1;1.200,50\nGenel Toplam;1.250,50\n",
            "Toplamlar tutmuyor Beklenen 1.250,50 — “Genel Toplam” (3. satır) "
            "Bulunan 1.200,50 — tüm satırlardaki “Bedel” Fark 50,00",
        ),
        (
            "Sipariş No;Bedel\n1;0,50\nGenel Toplam;0,50\n",
            "Sütun “Bedel” Beklenen en az 1,00 Satır Bulunan 2 0,50",
        ),
    ],
    ids=["missing column", "wrong total", "under min"],
)
def test_it_gives_the_expected_and_the_found_value(home, text, wanted):
    assert wanted in page_for(home, text)


def test_a_missing_column_has_the_label_of_their_last_good_file(home):
    home.feed(locale="en_US", **KEYS)
    home.deliver(content="Sipariş No;Bedel\n1;5.00\nGenel Toplam;5.00\n")
    words = page_for(home, "Sipariş No;<b>x</b>\n1;5.00\nGenel Toplam;5.00\n", "en_US")
    assert "A column is missing Line 1 Expected “Bedel” Found instead “<b>x</b>”" in words
