"""Where files arrive: one small adapter per protocol, all under one contract."""
