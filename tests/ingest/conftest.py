import pytest

from tests.ingest.forms import as_csv, read_file


@pytest.fixture
def read(tmp_path):
    """Reads bytes, text, or rows saved as CSV, from a file with no extension."""

    def read(content, **options):
        content = as_csv(content) if isinstance(content, list) else content
        path = tmp_path / "file"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_file(path, **options)

    return read
