"""What a function says, without its comments, docstrings, annotations and layout."""

import ast
import dis
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType

INERT = {"annotation", "returns", "ctx", "kind", "type_comment"}  # fields of the syntax tree
FILLERS = {"NOP", "EXTENDED_ARG"}  # instructions that come and go with the layout


def source_text(code: CodeType) -> str | None:
    """Return a text that is the same under every Python, or None if the source is lost or stale."""
    first = code.co_firstlineno
    spans = [((a, c), (b, d)) for a, b, c, d in code.co_positions() if a and (a, c) != (b, d)]
    found = None
    for node in ast.walk(_module(code)):  # the innermost comes last
        if isinstance(node, ast.Lambda) and code.co_name == "<lambda>" and node.lineno == first:
            body = node.body
            start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
            if any(start <= a and b <= end for a, b in spans):
                found = _text([node.args, ast.Return(body)])
        elif isinstance(node, ast.FunctionDef):
            line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            if (node.name, line) == (code.co_name, first):
                found = _text([node.args, *node.body])
    return found


def assignments(code: CodeType, names: set[str]) -> list[str]:
    """Return the statements at the top of the code's file that assign one of `names`."""
    return [
        _text(node.value)
        for node in _module(code).body
        if isinstance(node, ast.Assign | ast.AnnAssign)
        for stored in [(n for n in ast.walk(node) if isinstance(n, ast.Name))]
        if any(isinstance(name.ctx, ast.Store) and name.id in names for name in stored)
    ]


def compiled_text(code: CodeType) -> str:
    """Return a text that needs no source, and holds for one version of Python."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in FILLERS]

    def argument(step: dis.Instruction) -> object:
        if step.opcode in dis.hasjrel:
            return sum(other.offset < step.argval for other in steps)
        if isinstance(step.argval, CodeType):
            return compiled_text(step.argval)
        return sorted(map(repr, step.argval)) if type(step.argval) is frozenset else step.argval

    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return repr([parameters, *((step.opname, argument(step)) for step in steps)])


def blocks(code: CodeType) -> Iterator[CodeType]:
    """Yield the code, and all that is nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from blocks(constant)


def _text(node: object) -> str:
    match node:
        case list():
            return ",".join(filter(None, map(_text, node)))
        case ast.Expr(value=ast.Constant()) | ast.Pass():
            return ""
        case ast.Constant():
            return repr(node.value)
        case ast.AST():  # later versions of Python add fields, which old syntax leaves empty
            fields = [(k, v) for k, v in ast.iter_fields(node) if v and k not in INERT]
            return f"{type(node).__name__}({' '.join(f'{k}={_text(v)};' for k, v in fields)})"
    return str(node)


def _module(code: CodeType) -> ast.Module:
    """Return the file or notebook cell that compiles to this code; an empty one if none does."""
    linecache.checkcache(code.co_filename)
    tree, compiled = _parsed("".join(linecache.getlines(code.co_filename)))
    return tree if _essence(code) in compiled else ast.Module([], [])


def _essence(code: CodeType) -> tuple[int, str]:
    return code.co_firstlineno, compiled_text(code)


@lru_cache(16)
def _parsed(source: str) -> tuple[ast.Module, set[tuple[int, str]]]:
    try:
        with warnings.catch_warnings(action="ignore"):  # the import has given them
            tree = ast.parse(source)
            units = [compile(tree, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)]
            # A notebook compiles each statement alone, which gives other instructions.
            for node in tree.body:
                if not isinstance(node, ast.Import | ast.ImportFrom):
                    alone = ast.Module([node], [])
                    units.append(compile(alone, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT))
    except (SyntaxError, ValueError):
        return ast.Module([], []), set()
    return tree, {_essence(block) for unit in units for block in list(blocks(unit))[1:]}
