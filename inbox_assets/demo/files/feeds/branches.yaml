description: The list of branches, sent whenever it changes.
owners: ["team:sales"]
start: {start}
files:
  pattern: 'branches_(?P<day>\d{8})\.csv'
columns:
  - {name: branch, type: text, required: true}
  - {name: status, type: text, map: {A: open, K: closed}}
key: [branch]
expect: {days: any}
