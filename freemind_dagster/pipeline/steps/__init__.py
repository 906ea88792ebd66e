"""One module for each asset, named after it: days in, table written."""
