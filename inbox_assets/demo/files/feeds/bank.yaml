description: The bank's statement. Monday's covers the weekend too.
owners: ["team:treasury"]
start: {start}
files:
  pattern: 'ekstre_\d+\.csv'
  day_from: booked_on
fields:
  opening: {pattern: '^Devir;([^;]+)', type: decimal, scale: 2}
  closing: {pattern: '^Bakiye;([^;]+)', type: decimal, scale: 2}
columns:
  - {name: booked_on, type: date, required: true, aliases: [İşlem Tarihi]}
  - {name: reference, type: text, aliases: [Dekont No]}
  - {name: branch, type: text, aliases: [Şube]}
  - {name: amount, type: decimal, scale: 2, aliases: [Tutar]}
rules:
  - {name: known_branch, columns: [branch], in: branches}
key: [reference]
gates:
  totals: ["opening + sum(amount) = closing", "opening = previous.closing"]
summary:
  measures: {movements: count(*), net: sum(amount)}
keep: {tamam: 30d, hatali: 90d}
