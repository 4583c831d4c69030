"""Alembic revisions of the store's schema."""

HEAD = "0005"
# Prefect and MLflow use Alembic's default table, and may share the database.
VERSION_TABLE = "sitecensus_version"
