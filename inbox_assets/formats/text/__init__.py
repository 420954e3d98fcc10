"""Tables in text: delimited and fixed width."""
