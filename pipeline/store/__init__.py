"""Postgres: the tables, their queries and the embedded server."""
