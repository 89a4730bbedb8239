"""What pydantic finds wrong with a spec, as one line in the spec's own terms."""

from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from ..wording import nearest

Tables = Mapping[str, type[BaseModel]]

_KINDS = {
    "bool_type": "true or false",
    "dict_type": "a table, such as {{ name = 1 }}",
    "float_type": "a number",
    "int_type": "a whole number",
    "list_type": "a list",
    "model_type": "a table, [{}], with its keys on the lines below",
    "string_type": "text in quotes",
}


def explain(fault: Mapping[str, Any], tables: Tables) -> str:
    if fault["type"] == "value_error":
        return str(fault["ctx"]["error"])
    names = [part for part in fault["loc"] if isinstance(part, str)]
    if fault["type"] == "extra_forbidden":
        return _explain_unknown(".".join(names[:-1]), names[-1], tables)
    wanted = fault["msg"].replace("Input should", "it must")
    if kind := _KINDS.get(fault["type"]):
        wanted = f"it must be {kind.format(names[0])}"
    verb = "has" if isinstance(fault["loc"][-1], int) else "is"
    return f"{'.'.join(names[:2])} {verb} {fault['input']!r}; {wanted}"


def _explain_unknown(table: str, key: str, tables: Tables) -> str:
    def place(name: str) -> str:
        return f"under [{name}]" if name else "at the top"

    homes = {known: name for name, keys in tables.items() for known in keys.model_fields}
    homes |= dict.fromkeys(tables[table].model_fields, table)
    start = f"there is no key {key!r} {place(table)}"
    close = nearest(key, homes)
    if close is None:
        return f"{start}; the keys there are {', '.join(tables[table].model_fields)}"
    if close == key:
        return f"{start}; it belongs {place(homes[close])}"
    elsewhere = "" if homes[close] == table else f", {place(homes[close])}"
    return f"{start}; did you mean {close!r}{elsewhere}?"
