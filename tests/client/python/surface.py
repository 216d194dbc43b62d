"""Prints the public names of the package, with their arguments and defaults."""

import dataclasses
import enum
import inspect
import re

import livegrid

PROTOCOLS = {"aenter", "aiter", "enter", "getitem", "iter", "len"}


def signature(function):
    found = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return str(inspect.Signature(bare))


def is_ours(kind):
    return kind.__module__.startswith("livegrid")


def describe(name, value):
    if inspect.isfunction(value) or inspect.ismethod(value):
        return f"{'async ' * inspect.iscoroutinefunction(value)}{name}{signature(value)}"
    return f"{name} = {value!r}" if isinstance(value, str) else name


def members(kind):
    if issubclass(kind, enum.Enum):
        return list(kind.__members__)
    fields = dataclasses.fields(kind) if dataclasses.is_dataclass(kind) else ()
    ours = [base for base in kind.__mro__ if is_ours(base)]
    names = {name for base in ours for name in vars(base)}
    names.update(re.findall(r"self\.(\w+) = ", "".join(map(inspect.getsource, ours))))
    return [
        describe(name, getattr(kind, name, None))
        for name in sorted(names - {field.name for field in fields})
        if not name.startswith("_") or name.strip("_") in PROTOCOLS
    ]


def surface():
    for module in (livegrid, livegrid.aio):
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            if not (inspect.isclass(value) and is_ours(value)):
                yield describe(path, value)
                continue
            bases = [base.__name__ for base in value.__bases__ if base.__name__ in module.__all__]
            made_by = signature(value) if dataclasses.is_dataclass(value) else ""
            yield f"class {path}{made_by}" + "".join(f" < {base}" for base in bases)
            yield from (f"    {member}" for member in members(value))


if __name__ == "__main__":
    print(*surface(), sep="\n")
