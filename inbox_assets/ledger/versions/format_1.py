"""The first released format. A new ledger starts at today's, so nothing leads here."""

revision, down_revision = "1", None
