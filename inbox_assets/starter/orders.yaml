# One feed: one kind of file from one source. Edit it, or draft another from your own files:
#   inbox-assets infer SAMPLE.csv --feed NAME
start: {start}
files:
  pattern: 'orders_(?P<day>\d{8})\.csv'     # in data/orders/gelen
columns:
  - {name: order_id, type: integer, required: true}
  - {name: customer, type: text, personal: true}
  - {name: city, type: text}
  - {name: amount, type: decimal, scale: 2, min: 0}
key: [order_id]
summary:
  by: [city]
  measures: {orders: count(*), revenue: sum(amount)}
keep: {tamam: 30d, hatali: 90d}
