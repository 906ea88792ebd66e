"""What a field accepts, in the record's words."""

import math


def interval(low, high, low_open=False, high_open=False):
    """As in mathematics: `(0, 1]` leaves 0 out."""
    return f"{'(' if low_open else '['}{low}, {high}{')' if high_open else ']'}"


def accepted(model):
    """For each field of a pydantic model: its JSON types, and any limit on its values."""
    schema = model.model_json_schema()
    return {name: _accepted(field, schema.get("$defs", {})) for name, field in schema["properties"].items()}


def _accepted(field, shared):
    forms = [shared[form["$ref"].split("/")[-1]] if "$ref" in form else form for form in field.get("anyOf", [field])]
    described = {"types": [form.get("type", "any") for form in forms]}
    for form in forms:
        if "enum" in form or "const" in form:
            described["choices"] = form.get("enum", [form.get("const")])
        low = form.get("minimum", form.get("exclusiveMinimum", -math.inf))
        high = form.get("maximum", form.get("exclusiveMaximum", math.inf))
        if (low, high) != (-math.inf, math.inf):
            described["range"] = interval(low, high, "exclusiveMinimum" in form, "exclusiveMaximum" in form)
    return described
