"""Writes long tables, such as predictions, as CSV, JSON Lines, Excel or Parquet."""
