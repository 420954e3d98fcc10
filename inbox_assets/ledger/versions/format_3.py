"""Figures, lookups, and each file of the tables, which their own upgrade fills in."""

import sqlalchemy as sa
from alembic import op

revision, down_revision = "3", "2"


def upgrade() -> None:
    op.alter_column("deliveries", "attention", new_column_name="needs_review")
    op.add_column(
        "days", sa.Column("rows_revision", sa.BigInteger, nullable=False, server_default="0")
    )
    op.add_column("deliveries", sa.Column("figures", sa.JSON))
    op.add_column("slots", sa.Column("looked_up", sa.Text))
    op.create_table(
        "table_files",
        sa.Column("feed", sa.String, primary_key=True),
        sa.Column("table", sa.String, primary_key=True),
        sa.Column("name", sa.String, primary_key=True),
        sa.Column("day", sa.Date, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("size", sa.BigInteger),
        sa.Column("deliveries", sa.JSON, nullable=False),
        sa.Column("retired", sa.Boolean, nullable=False),
        sa.Column("retired_at", sa.DateTime),
        sa.Index("table_files_by_day", "feed", "table", "day", "retired", "number"),
        sa.Index("table_files_by_retirement", "retired", "retired_at"),
    )
