"""How a home stands, and telling people of it."""
