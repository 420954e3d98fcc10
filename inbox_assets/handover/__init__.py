"""One SFTP delivery by a profile: claimed, validated, and archived or quarantined."""
