# What holds for every feed of this home. All of it is optional.
timezone: UTC                      # of business days and deadlines, such as Europe/Istanbul
# locale: tr_TR                    # settles what a file leaves open: code page, 1.234, 01/02/2026

keep:
  runs: 90d                        # our own runs and logs in Dagster

# alerts:                          # apprise URLs: Slack, Teams, e-mail, webhooks
#   - url_env: SLACK_URL
# heartbeat: {url_env: HEARTBEAT_URL}
