"""The database: SQLAlchemy Core, with a module for each concept. Functions take a connection."""
