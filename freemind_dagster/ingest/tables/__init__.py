"""A CSV, xlsx, JSON or Parquet file to numbered rows of text. Nothing here knows what a tweet is."""
