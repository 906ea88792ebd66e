"""One plain function per step: days in, table written."""
