"""One module for each page, with `render()`."""
