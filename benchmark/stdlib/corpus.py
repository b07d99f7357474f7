"""The documentation corpus: public functions, as this interpreter describes them."""

import importlib
import inspect
import re
from dataclasses import dataclass

# Portable modules whose import has no side effect.
MODULES = """
    ast base64 bisect calendar cmath codecs colorsys copy dataclasses difflib dis
    filecmp fnmatch functools gettext glob gzip heapq html inspect ipaddress json
    linecache locale logging lzma math mimetypes operator pickle pkgutil plistlib
    pprint quopri random re secrets shlex shutil statistics struct tempfile textwrap
    timeit tokenize traceback unicodedata uuid warnings zlib
"""
SUMMARY_WORDS = 30


@dataclass(frozen=True)
class Parameter:
    name: str
    text: str
    variadic: bool
    default: object


@dataclass(frozen=True)
class Entry:
    module: str
    name: str
    parameters: tuple[Parameter, ...]
    summary: str

    @property
    def symbol(self) -> str:
        return f"{self.module}.{self.name}"

    @property
    def text(self) -> str:
        parameters = ", ".join(parameter.text for parameter in self.parameters)
        return f"{self.symbol}({parameters}): {self.summary}"


def describe(parameter: inspect.Parameter) -> Parameter:
    stars = {"VAR_POSITIONAL": "*", "VAR_KEYWORD": "**"}.get(parameter.kind.name, "")
    text = stars + parameter.name
    default = parameter.default
    if default is not parameter.empty:
        # Other objects print a memory address, which differs from run to run.
        literal = default is None or type(default) in (bool, int, float, str, bytes)
        text += f"={default!r}" if literal else "=..."
    return Parameter(parameter.name, text, bool(stars), default)


def first_sentence(docstring: str) -> str:
    paragraph = " ".join(docstring.split("\n\n")[0].split())
    sentence = re.split(r"(?<=\.) (?=[A-Z])", paragraph)[0]
    return " ".join(sentence.split()[:SUMMARY_WORDS])


def load() -> list[Entry]:
    """Return every public function that has a signature and a docstring."""
    entries = []
    for module_name in MODULES.split():
        module = importlib.import_module(module_name)
        exported = getattr(module, "__all__", None)
        for name in sorted(exported or dir(module)):
            function = getattr(module, name, None)
            if name.startswith("_") or not inspect.isroutine(function):
                continue
            # Without __all__, dir() also lists what the module merely imports.
            home = getattr(function, "__module__", None) or ""
            if exported is None and home.lstrip("_") != module_name:
                continue
            try:
                signature = inspect.signature(function)
            except ValueError:
                continue
            if docstring := inspect.getdoc(function):
                parameters = tuple(map(describe, signature.parameters.values()))
                summary = first_sentence(docstring)
                entries.append(Entry(module_name, name, parameters, summary))
    return entries
