"""A CSV, xlsx or JSON file to numbered rows of text. Nothing here knows what a tweet is."""
