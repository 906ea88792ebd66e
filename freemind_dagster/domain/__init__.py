"""Labels, taxonomy, tweet and trace models, each declared once."""
