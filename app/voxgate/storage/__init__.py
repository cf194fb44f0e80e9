"""The database: connections, tables, migrations and encryption at rest."""
