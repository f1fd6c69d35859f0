"""Writes `docs/supported.md` from the library's exports. With `--check`, fails if it is stale."""

import ast
import inspect
import pkgutil
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
LIBRARY = ROOT / "core/library/library"
PAGE = ROOT / "docs/supported.md"

# The library's own names, which no program can write.
HIDDEN = ("hooks", "keelback", "type")
TITLES = {"number": "Every number"}
PREAMBLE = """\
# Supported functions

What compiled code can call, by module and class. `make docs` writes this page from
[the library](library.md), so do not edit it.

A parameter that ends in `=` is optional, and one that is not listed is a `TypingError`. A name with
no parentheses is an attribute, a constant or a [ufunc](arrays.md). Operators, indexing and
iteration are not listed, nor are the number and exception classes, `callable`, `getattr`,
`hasattr`, `isinstance`, `tuple` and `type`, which the compiler provides itself.
"""


def main() -> None:
    page = render(dict(exports()))
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(page, encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page:
        sys.exit("docs/supported.md is stale: run `make docs`")


def exports() -> Iterator[tuple[str, str]]:
    """Each dotted name, and its parameters as they are shown."""
    classes = {}
    for path in sorted(LIBRARY.rglob("*.py")):
        for node in ast.parse(path.read_text(encoding="utf-8")).body:
            if isinstance(node, ast.ClassDef):
                classes[node.name] = node
            elif isinstance(node, ast.FunctionDef):
                for name in declared(node, "implements", "attribute"):
                    yield name, parameters(node, takes_instance(name))
    for node in classes.values():
        for name in declared(node, "record", "shared"):
            for member, shown in members(node, classes):
                yield f"{name}.{member}", shown


def decorators(node: ast.FunctionDef | ast.ClassDef) -> dict[str, list[str]]:
    calls = (d if isinstance(d, ast.Call) else ast.Call(d, [], []) for d in node.decorator_list)
    return {ast.unparse(call.func): list(map(ast.literal_eval, call.args)) for call in calls}


def declared(node: ast.FunctionDef | ast.ClassDef, *kinds: str) -> list[str]:
    return [name for kind in kinds for name in decorators(node).get(kind, ())]


def members(node: ast.ClassDef, classes: dict[str, ast.ClassDef]) -> Iterator[tuple[str, str]]:
    for base in map(ast.unparse, node.bases):
        if base in classes:
            yield from members(classes[base], classes)
    for member in node.body:
        if isinstance(member, ast.FunctionDef):
            yield member.name, parameters(member, True)
        elif isinstance(member, ast.AnnAssign) and ast.unparse(member.annotation) != "Pointer":
            yield ast.unparse(member.target), ""


def takes_instance(name: str) -> bool:
    """Whether it is a member of a class, and not a static or a class method."""
    owner, _, member = name.rpartition(".")
    module, _, inner = owner.rpartition(".")
    if module.partition(".")[0] not in ("numpy", *sys.stdlib_module_names):
        return owner in TITLES
    cls = getattr(pkgutil.resolve_name(module), inner, None)
    if inspect.ismodule(cls):
        return False
    return not inspect.isbuiltin(getattr(cls, member, None))


def parameters(function: ast.FunctionDef, skips_first: bool) -> str:
    if decorators(function).keys() & {"attribute", "property"}:
        return ""
    signature = function.args
    names = [parameter.arg for parameter in (*signature.posonlyargs, *signature.args)]
    required = len(names) - len(signature.defaults)
    names = [*names[:required], *(f"{name}=" for name in names[required:])][skips_first:]
    names += [f"*{signature.vararg.arg}"] if signature.vararg else []
    names += [f"{parameter.arg}=" for parameter in signature.kwonlyargs]
    names += [f"**{signature.kwarg.arg}"] if signature.kwarg else []
    return f"({', '.join(name for name in names if not name.startswith('_'))})"


def render(entries: dict[str, str]) -> str:
    groups = defaultdict(list)
    for path in sorted(entries, key=lambda path: (path.lower(), path)):
        owner, _, name = path.rpartition(".")
        if not name.startswith("_") and owner.partition(".")[0] not in HIDDEN:
            groups[owner].append(f"`{name}{entries[path]}`")
    sections = [PREAMBLE]
    for owner in sorted(groups, key=str.lower):
        title = TITLES.get(owner) or f"`{owner.removeprefix('builtins.')}`"
        sections.append(f"## {title}\n\n{filled(groups[owner])}\n")
    return "\n".join(sections)


def filled(items: list[str]) -> str:
    """Lines of at most 100 characters, broken only between items."""
    lines = [items[0]]
    for item in items[1:]:
        lines[-1] += ","
        if len(lines[-1]) + len(item) + 2 > 100:
            lines.append(item)
        else:
            lines[-1] += f" {item}"
    return "\n".join(lines)


if __name__ == "__main__":
    main()
