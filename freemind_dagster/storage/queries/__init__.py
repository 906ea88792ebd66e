"""Read-only questions that commands and pages ask."""
