"""Finds the JSON object in a completion, wherever the model or the server put it."""

import json
from collections.abc import Collection
from typing import Any

from freemind_dagster.backends.chat import Completion

_DECODER = json.JSONDecoder()


def find_object(completion: Completion, keys: Collection[str]) -> dict[str, Any] | None:
    """The last object that has one of `keys`, else any object. A code fence or prose may surround it."""
    # Drafts inside a think block are not the answer, even when the block never ends.
    spoken = completion.content.rpartition("</think>")[2].partition("<think>")[0]
    objects = _objects(spoken if spoken.strip() else completion.reasoning)
    relevant = [found for found in objects if any(key in found for key in keys)] or objects
    return relevant[-1] if relevant else None


def _objects(text: str) -> list[dict[str, Any]]:
    objects, position = [], 0
    while (position := text.find("{", position)) >= 0:
        try:
            found, position = _DECODER.raw_decode(text, position)
            objects.append(found)
        except ValueError:
            position += 1
        except RecursionError:
            break
    return objects
