#!/usr/bin/env python3
"""Fails if a path in src/ points up the layers of docs/architecture.md, or from one back end into another."""

import doctest
import math
import re
import sys
from pathlib import Path

# The top-level modules, from the highest. A module may use those in later rows, and no other in its own row.
LAYERS = [
    ["cli"],
    ["server"],
    ["store"],
    ["actor", "calls"],
    ["navigator"],
    ["import"],
    ["query"],
    ["crowd", "grid", "mesh", "surface"],
    ["backend"],
    ["search"],
    ["scene"],
    ["geom"],
    ["limits", "panics"],
    ["field"],
    ["error"],
    ["sort", "watchdog"],
    ["proto"],
]
LAYER_OF = {module: layer for layer, row in enumerate(LAYERS) for module in row}
SOURCE = Path(__file__).parent.parent / "src"

# Comments and literals are matched so that what is inside them is passed over.
TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?\*/ | [bc]?r(\#*)".*?"\1 | "(?:\\.|[^"\\])*" | '(?:\\.|[^'\\])'
    | (?P<code> \w+ | :: | \S )""",
    re.VERBOSE | re.DOTALL,
)


def root_names(source, depth):
    """Yields the line and the name of all that a module `depth` below the crate's root takes from that root.

    A glob or an alias of the root yields `*` or `as`, which no layer allows.

    >>> names = lambda source: [name for _, name in root_names(source, depth=2)]
    >>> names("use crate::{geom::{Vec2, Vec3}, mesh}; fn f() { log!(crate::server::PORT) }")
    ['geom', 'mesh', 'server']
    >>> names("use super::super::mesh::Mesh; use super::{bitmap, super::query};")
    ['mesh', 'query']
    >>> names("mod tests { use super::super::*; use super::super::super::cli; } use super::super::store;")
    ['cli', 'store']
    >>> names("macro_rules! m { () => { super::super::Item; $crate::cli::run() } }")
    ['cli']
    >>> names("use crate::*; use crate as root;")
    ['*', 'as']
    >>> names('pub(crate) const A: (char, &str) = (\\'"\\', "crate::mesh"); // See crate::cli.')
    []
    """
    matches = [match for match in TOKEN.finditer(source) if match["code"]]
    tokens = [match["code"] for match in matches]
    # For each open brace: the depth of the module inside it, and that of the path before it in `path::{...}`.
    braces = [(depth, None)]
    # The depth that the path being read has reached. It is None outside a path, and once a path names an item.
    reached = None
    for index, token in enumerate(tokens):
        module_depth, list_depth = braces[-1]
        if token == "{":
            if tokens[index - 2] == "mod":
                module_depth += 1
            elif tokens[index - 3] == "macro_rules":
                # In a macro, `super` starts from wherever the macro is used, so only `crate` can be followed.
                module_depth = math.inf
            braces.append((module_depth, reached))
        elif token == "}":
            braces.pop()
            reached = None
        elif token == ",":
            reached = list_depth
        elif token == "crate":
            reached = 0
        elif token == "super":
            reached = (module_depth if reached is None else reached) - 1
        elif token not in ("::", "self"):
            if reached == 0 and token != ")":
                yield source.count("\n", 0, matches[index].start()) + 1, token
            reached = None


def faults():
    """Yields a message for each path that breaks the layers, and for each file whose module has no layer."""
    exports = re.findall(r"^pub use (\w+)::([^;]+);", (SOURCE / "lib.rs").read_text("utf-8"), re.MULTILINE)
    module_of = {name: module for module, names in exports for name in re.findall(r"\w+", names) if name != "as"}
    for file in sorted(SOURCE.rglob("*.rs")):
        place = file.relative_to(SOURCE.parent)
        parts = [part for part in place.with_suffix("").parts[1:] if part != "mod"]
        own = parts[0]
        if own in ("lib", "main"):
            continue
        if own not in LAYER_OF:
            yield f"{place}: give `{own}` a layer, in {Path(__file__).name} and in docs/architecture.md"
            continue
        for line, name in root_names(file.read_text("utf-8"), len(parts)):
            module = module_of.get(name, name)
            if module != own and LAYER_OF.get(module, -1) <= LAYER_OF[own]:
                yield f"{place}:{line}: `crate::{name}` is not in a layer below `{own}`"


if __name__ == "__main__":
    if doctest.testmod().failed:
        sys.exit("The check itself is broken.")
    if found := list(faults()):
        sys.exit("\n".join(found))
    print("Imports point down the layers.")
