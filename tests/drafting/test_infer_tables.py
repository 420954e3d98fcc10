import io
import zipfile
from datetime import date, time, timedelta

import openpyxl
import pytest

DAY_2, DAY_3 = "orders_20260302.csv", "orders_20260303.csv"


def report(branch, day, encoding="cp1254"):
    return (
        f"Günlük Satış Raporu;;;;\r\nŞube: {branch};;;;\r\n\r\n"
        "Sipariş No;Müşteri Adı;Ürün Kodu;Tarih;Tutar (TL)\r\n"
        f"1;Ayşe Yılmaz;00123;{day:02}.03.2026;1.234,50\r\n"
        f"2;Çağrı Işık;10000;{day:02}.03.2026;5,00\r\n"
        "TOPLAM;;;;1.239,50\r\n"
    ).encode(encoding)


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def archive(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as packed:
        for name, content in members.items():
            packed.writestr(name, content)
    return file.getvalue()


def test_turkish_branch_reports_with_a_title_and_a_totals_row(user):
    days = [("ankara", 2), ("izmir", 2), ("izmir", 3)]
    user.adopt({f"satis_{b}_{day:02}.03.2026.csv": report(b, day) for b, day in days})
    assert user.rows()[:2] == [
        ("1", "Ayşe Yılmaz", "00123", "2026-03-02", "1234.50"),
        ("2", "Çağrı Işık", "10000", "2026-03-02", "5.00"),
    ]
    assert user.rows("_part, day(_day)") == [slot for slot in days for _ in range(2)]
    assert user.types == {
        "siparis_no": "integer",
        "musteri_adi": "text",
        "urun_kodu": "text",
        "tarih": "date",
        "tutar_tl": "decimal",
    }
    assert user.drafted.tables[""].column("musteri_adi").personal
    assert user.drafted.keep.tamam == timedelta(days=30)
    assert "cp1254 is a guess" in user.said
    assert "do not settle `day_format`" in user.said

    user.deliver("satis_bursa_13.03.2026.csv", report("bursa", 13))
    assert user.rows("_part, day(_day)")[-1] == ("bursa", 13)


def test_samples_in_a_code_page_and_in_utf8(user):
    user.adopt({DAY_2: report("izmir", 2), DAY_3: report("izmir", 3, "utf-8")})
    assert user.rows("musteri_adi") == [("Ayşe Yılmaz",), ("Çağrı Işık",)] * 2
    assert "tr_TR is assumed" in user.said


def test_renamed_headers_become_aliases_and_new_ones_may_be_absent(user):
    user.adopt(
        {
            DAY_2: "Order ID,Cust,Amount\n1,a,1.50\n",
            DAY_3: "order_id,Coupon,Customer Name,Total Amount\n2,X,b,2.50\n",
        }
    )
    assert user.rows() == [("1", None, "a", "1.50"), ("2", "X", "b", "2.50")]
    assert '"Amount" and "Total Amount" never come together' in user.said


@pytest.mark.parametrize(
    ("header", "cells", "type", "loaded"),
    [
        ("ref", ["007", "12"], "text", ["007", "12"]),
        ("zip", ["35000", "10001"], "text", ["35000", "10001"]),
        ("price", ["10", "12"], "decimal", ["10.00", "12.00"]),
        ("price", ["$1.50", "$2"], "decimal", ["1.50", "2.00"]),
        ("price", ["N/A", "1,234.50"], "decimal", [None, "1234.50"]),
        ("lat", ["38.4237", "41.0082376"], "float", ["38.4237", "41.0082376"]),
        ("paid", ["yes", "no"], "boolean", ["true", "false"]),
        ("due", ["13/02/2026", "01/02/2026"], "date", ["2026-02-13", "2026-02-01"]),
        ("tarih", ["20260213", "20260201"], "date", ["2026-02-13", "2026-02-01"]),
        ("opens", ["08:30", "17:00"], "time", ["08:30:00", "17:00:00"]),
    ],
)
def test_a_column_gets_the_type_of_its_values(user, header, cells, type, loaded):
    user.adopt({DAY_2: f"city;{header}\n" + "".join(f"a;{cell}\n" for cell in cells)})
    assert user.types[header] == type
    assert [row[1] for row in user.rows()] == loaded


UNSETTLED = {"orders_20260320.csv": "due;weight\n01/02/2026;1.234\n05/06/2026;2.500\n"}


def test_what_the_samples_leave_open_stays_text_with_a_note(user):
    user.adopt(UNSETTLED)
    assert user.rows()[0] == ("01/02/2026", "1.234")
    assert "due: These look like dates" in user.said
    assert "weight: These look like numbers" in user.said


def test_a_locale_settles_it(user):
    user.adopt(UNSETTLED, "--locale", "tr_TR")
    assert user.rows()[0] == ("2026-02-01", "1234")


@pytest.mark.parametrize("footer", ["Total,,3.50", "Total,3.50", "Generated on 2026-03-02 10:15"])
def test_a_footer_is_skipped_but_a_row_that_starts_alike_is_not(user, footer):
    user.adopt({DAY_2: f"firm,city,amount\nTotal Oil,a,1.50\nb,c,2.00\n{footer}\n"})
    assert user.rows("firm") == [("Total Oil",), ("b",)]


def test_a_broken_row_is_noted_and_never_skipped(user):
    user.infer({DAY_2: "id,city,amount\n1,a,2\n2,b\n3,c,4\n"})
    assert f"1 row would be rejected, from {DAY_2}, line 3" in user.said
    assert user.drafted.format.skip == ()


def test_no_header(user):
    user.adopt({"d_20260302.txt": "1|007|2026-03-02|1.50\n2|008|2026-03-02|2.50\n"})
    assert user.rows() == [("1", "007", "2026-03-02", "1.50"), ("2", "008", "2026-03-02", "2.50")]
    assert "No header was found" in user.said


def test_a_header_with_a_year_in_it(user):
    user.adopt({DAY_2: "city,2025,no,Rate %,Rate #,_id\na,1,2,3,4,5\nb,6,7,8,9,10\n"})
    assert user.rows() == [("a", "1", "2", "3", "4", "5"), ("b", "6", "7", "8", "9", "10")]


def test_fixed_width(user):
    lines = ["ID   NAME        AMOUNT", "1    Ali Veli     12.50", "22   Su          100.00"]
    user.adopt({"f_20260302.txt": "\n".join(lines) + "\n"})
    assert user.rows() == [("1", "Ali Veli", "12.50"), ("22", "Su", "100.00")]


def test_a_workbook_with_a_cover_a_title_and_a_total(user):
    rows = [
        ["Stok"],
        [],
        ["SKU", "Adet", "Fiyat", "Tarih", "Saat"],
        ["007", 3, 0.1 + 0.2, date(2026, 3, 2), time(8, 30)],
        [123, 4, 12, date(2026, 3, 1), time(9)],
        ["Toplam", 7, 12.3],
    ]
    user.adopt({"Stok 2026-03-02.xlsx": workbook(Kapak=[["Stok raporu"]], Veri=rows)})
    assert user.rows() == [
        ("007", "3", "0.30", "2026-03-02", "08:30:00"),
        ("123", "4", "12.00", "2026-03-01", "09:00:00"),
    ]


def test_a_sheet_that_is_not_read_is_named(user):
    book = workbook(Orders=[["id", "qty"], [1, 2], [2, 3]], Rates=[["unit", "rate"], ["EUR", 2]])
    user.adopt({"b_20260302.xlsx": book})
    assert 'The sheet "Orders" was read, and "Rates" not. For several tables' in user.said


def test_one_table_in_several_formats(user):
    user.adopt(
        {
            "s_20260302.csv": "id;amount\n1;1,50\n",
            "s_20260303.csv": "id,amount\n2,2.50\n",
            "s_20260304.xlsx": workbook(S=[["id", "amount"], [3, 3.5]]),
            "s_20260305.json": '[{"id": 4, "amount": 4.5}]',
        }
    )
    assert user.rows() == [(str(n), f"{n}.50") for n in (1, 2, 3, 4)]


def test_a_zip_of_several_tables_and_a_readme(user):
    def packed(day):
        return archive(
            {
                f"orders_{day}.csv": f"id,amount\n{day},1.50\n",
                f"out/items_{day}.csv": f"order_id,sku,qty\n{day},a,1\n",
                "README.txt": "Daily export.\nAsk us.\n",
            }
        )

    user.adopt({f"x_2026030{day}.zip": packed(day) for day in (2, 3)})
    assert list(user.drafted.tables) == ["orders", "items"]
    assert user.rows(table="orders_temiz") == [("2", "1.50"), ("3", "1.50")]
    assert user.rows(table="items_temiz") == [("2", "a", "1"), ("3", "a", "1")]


def test_a_zip_of_one_table_and_a_picture_takes_a_new_branch(user):
    members = {"a.csv": "id,qty\n1,5\n", "b.csv": "id,qty\n2,5\n", "logo.png": b"\x89PNG...."}
    user.adopt({"x_20260302.zip": archive(members)})
    assert "logo.png" in user.said
    user.deliver("x_20260303.zip", archive(members | {"c.csv": "id,qty\n3,5\n"}))
    assert user.rows("id") == [(1,), (2,), (1,), (2,), (3,)]


def test_a_stray_file_among_the_samples_does_not_shape_the_draft(user):
    samples = {DAY_2: "id,qty\n1,2\n", DAY_3: "id,qty\n1,3\n"}
    user.adopt(samples, strays={"notes.txt": "call them\non Monday\n"})
    assert user.rows("day(_day), qty") == [(2, 2), (3, 3)]
    assert "Left out: notes.txt" in user.said


def test_no_readable_sample_is_refused_by_name(user):
    user.infer({"a.pdf": b"%PDF-1.4"}, code=1)
    assert "a.pdf: The file is a PDF document" in user.said
    assert not (user.root / "feeds").exists()


def test_a_feed_file_is_never_overwritten_and_printing_writes_nothing(user):
    user.infer({DAY_2: "id,qty\n1,2\n"})
    written = (user.root / "feeds/orders.yaml").read_text()
    assert user.cli("infer", user.root / "samples" / DAY_2).stdout == written
    user.infer({DAY_3: "id,other\n1,2\n"}, code=2)
    assert (user.root / "feeds/orders.yaml").read_text() == written
