"""The options that say how to read one file, and so are no settings."""

from typing import Annotated

import typer

Columns = Annotated[
    str | None,
    typer.Option("--columns", metavar="id=Ref,full_text=Texte", help="Say which column of the file is which."),
]
Author = Annotated[
    str | None,
    typer.Option("--author", metavar="HANDLE", help="Who wrote the tweets that have no author, as in X's archive."),
]
