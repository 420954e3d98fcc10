"""Orders of 8 columns, about 90 bytes a row, and the feed that loads them."""

import os
import shutil
from pathlib import Path

import duckdb

from benchmark.timing import inbox_assets, timed

FEED = r"""
start: 2020-01-01
locale: {locale}
files: {{pattern: 'orders_(?P<part>\w+)_(?P<day>\d{{8}})\.\w+', stable_for: {stable_for}}}
columns:
  - {{name: order_id, type: integer, required: true}}
  - {{name: customer, type: text, personal: true}}
  - {{name: city, type: text}}
  - {{name: product, type: text}}
  - {{name: quantity, type: integer, min: 1}}
  - {{name: amount, type: decimal, scale: 2, min: 0}}
  - {{name: ordered_on, type: date}}
  - {{name: note, type: text}}
key: [order_id]
gates: {{rejected: {{max: 1%}}}}
summary: {{by: [city], measures: {{orders: count(*), revenue: sum(amount)}}}}
"""
RULES = """
derived:
  - {name: total, type: decimal, sql: quantity * amount}
  - {name: vat, type: decimal, sql: "round(total * 20 / 100, 2)"}
rules:
  - {name: adds_up, sql: quantity * amount = total}
  - {name: not_ahead, sql: ordered_on <= _day}
  - {name: referenced, sql: "starts_with(note, 'ref ') or city = 'Adana'"}
  - {name: known_product, columns: [product], in: products}
"""
PRODUCTS = """
start: 2020-01-01
files: {pattern: 'products_(?P<day>\\d{8})\\.csv', stable_for: 0s}
columns: [{name: sku}]
key: [sku]
expect: {days: any}
"""
NAME = "orders_all_20260302.csv"


def rows(count: int, first: int = 0, products: int = 5000) -> str:
    """The keys are distinct and in no order."""
    return f"""
        select 1000000000 + i * 7919 % 1000000007 as order_id,
            'customer-' || lpad((hash(i, 1) % 900000)::text, 6, '0') as customer,
            ['İzmir', 'Ankara', 'Bursa', 'Eskişehir', 'Muğla', 'Adana']
                [1 + (hash(i, 2) % 6)::int] as city,
            'SKU-' || (10000 + hash(i, 3) % {products}) as product,
            1 + (hash(i, 4) % 20)::int as quantity,
            ((hash(i, 5) % 500000)::decimal(18, 0) * 0.01)::decimal(18, 2) as amount,
            date '2026-03-02' - (hash(i, 6) % 5)::int as ordered_on,
            'ref ' || left(md5(i::text), 20) as note
        from range({first}, {first + count}) as numbers(i)"""


def clean_csv(path: Path, count: int, first: int = 0, products: int = 5000) -> Path:
    duckdb.execute(f"copy ({rows(count, first, products)}) to '{path}' (format csv)")
    return path


def legacy_csv(path: Path, count: int) -> Path:
    """cp1254, semicolons, quotes, decimal commas, and a bad amount in one row of a thousand."""
    amount = "if(hash(order_id) % 1000 = 0, 'yok', replace(amount::text, '.', ','))"
    options = "format csv, delimiter ';', force_quote (customer, city, product, note)"
    duckdb.execute(
        f"copy (select * replace ({amount} as amount) from ({rows(count)})) to '{path}' ({options})"
    )
    path.write_bytes(path.read_text("utf-8").encode("cp1254"))
    return path


def many_csv(directory: Path, names: list[str], size: int, first: int = 0) -> list[Path]:
    directory.mkdir(parents=True, exist_ok=True)
    whole = clean_csv(directory / "whole", len(names) * size, first)
    header, *lines = whole.read_bytes().splitlines(keepends=True)
    whole.unlink()
    for index, name in enumerate(names):
        (directory / name).write_bytes(
            b"".join([header, *lines[index * size : (index + 1) * size]])
        )
    return [directory / name for name in names]


def new_home(root: Path, files: list[Path], locale: str = "en_US", stable_for: str = "0s") -> Path:
    """A home that has had one empty pass, with these files in its inbox."""
    shutil.rmtree(root, ignore_errors=True)
    (root / "feeds").mkdir(parents=True)
    (root / "feeds/orders.yaml").write_text(FEED.format(locale=locale, stable_for=stable_for))
    timed(inbox_assets(root, "run"))
    drop(root, files)
    return root


def add_products(home: Path, count: int, rules: str) -> None:
    """A loaded list of products, and more keys for the orders' feed file."""
    (home / "feeds/products.yaml").write_text(PRODUCTS)
    with (home / "feeds/orders.yaml").open("a") as file:
        file.write(rules)
    (inbox := home / "data/products/gelen").mkdir(parents=True)
    skus = "".join(f"SKU-{10000 + number}\n" for number in range(count))
    (inbox / "products_20260301.csv").write_text(f"sku\n{skus}")
    timed(inbox_assets(home, "run"))


def drop(home: Path, files: list[Path]) -> None:
    for path in files:
        os.link(path, home / "data/orders/gelen" / path.name)


def loaded_rows(home: Path) -> int:
    with duckdb.connect(str(home / "warehouse.duckdb"), read_only=True) as warehouse:
        return warehouse.sql("select count(*) from orders.temiz").fetchall()[0][0]
