"""The outside world that we tell: channels through apprise, and the heartbeat's URL."""
