description: The day's orders from three branches, each saved in its own way.
owners: ["team:sales"]
start: {start}
files:
  pattern: 'orders_(?P<part>[a-z]+)_(?P<day>\d{8})(_duzeltme)?\.csv'
columns:
  - {name: order_id, type: integer, required: true, aliases: [Sipariş No]}
  - {name: customer, type: text, personal: true, aliases: [Müşteri]}
  - {name: city, type: text, aliases: [İl]}
  - {name: amount, type: decimal, scale: 2, min: 0, aliases: ["Tutar (TL)"]}
  - {name: ordered_on, type: date, aliases: [Tarih]}
derived:
  - {name: vat, type: decimal, sql: "round(amount * 20 / 120, 2)"}
rules:
  - {name: of_the_day, sql: ordered_on = _day, message: Sipariş dosyanın gününe ait olmalı}
key: [order_id]
gates:
  rows: {min: 1}
  rejected: {max: 2%}
  usual: true
summary:
  by: [city]
  measures: {orders: count(*), revenue: sum(amount)}
expect: {by: "23:30", parts: [ankara, bursa, izmir]}
keep: {tamam: 30d, hatali: 90d}
