"""Tables as the ledger knows them: reading, changing in one commit, and what to do on damage."""
