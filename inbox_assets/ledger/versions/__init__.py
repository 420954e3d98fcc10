"""One Alembic revision for each format. None imports our code, which goes on changing."""
