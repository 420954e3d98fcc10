timezone: Europe/Istanbul
locale: tr_TR
keep: {runs: 90d}
