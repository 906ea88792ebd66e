"""The tables: their declarations, their migrations, each step's SQL, and publishing."""
