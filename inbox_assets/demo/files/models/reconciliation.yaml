description: What each branch sold, against what reached the bank.
gates:
  totals: {equations: ["sum(abs(difference)) = 0"], severity: warn}
