"""The page's JavaScript modules as one script, so that the page is one file and needs no build step.

Each module becomes a function that returns its exports. Modules may use only
`import { a, b } from "./path.js"`, and `export` before a function, a class or a constant.
"""

import posixpath
import re
from graphlib import TopologicalSorter
from importlib.resources import files

_IMPORT = re.compile(r'^import (\{[\w\s,]*\}) from "(.+)";$', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:async )?(?:function|class|const) (\w+))", re.MULTILINE)


def link(entry: str) -> str:
    """A script that runs the module `entry` of `script/`, after those that it imports."""
    sources: dict[str, str] = {}
    imports: dict[str, list[str]] = {}
    waiting = [entry]
    while waiting:
        if (path := waiting.pop()) not in sources:
            sources[path] = files("diafuse.page").joinpath("script", path).read_text(encoding="utf-8")
            imports[path] = [_resolve(path, target) for _, target in _IMPORT.findall(sources[path])]
            waiting += imports[path]
    modules = (_wrap(path, sources[path]) for path in TopologicalSorter(imports).static_order())
    return "\n".join(["const modules = {};", *modules])


def _resolve(importer: str, target: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(importer), target))


def _wrap(path: str, source: str) -> str:
    body = _IMPORT.sub(lambda found: f'const {found[1]} = modules["{_resolve(path, found[2])}"];', source)
    exports = ", ".join(_EXPORT.findall(source))
    return f'modules["{path}"] = (() => {{\n{_EXPORT.sub("", body)}return {{ {exports} }};\n}})();'
