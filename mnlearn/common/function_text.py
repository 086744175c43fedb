"""What a function says, without its comments, docstrings, annotations and layout."""

import ast
import dis
import linecache
import warnings
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from types import CodeType

INERT = {"annotation", "returns", "ctx", "kind", "type_comment"}  # fields of the syntax tree
FILLERS = {"NOP", "EXTENDED_ARG"}  # instructions that come and go with the layout
ATTRIBUTE = {"LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR"}


class FunctionText:
    """A function's code as text, with the `names` that it uses and the `globals` among them.

    `compiled` holds for one version of Python, and may change where a line is wrapped. `source`
    does neither, but is empty if the file is lost or has been edited. It includes the statements
    at the top of the file that assign those globals. `whole` are the names whose values it uses
    other than for an attribute, and `strings` its constant texts.
    """

    def __init__(self, code: CodeType) -> None:
        steps = [step for block in _blocks(code) for step in dis.get_instructions(block)]
        self.names = {step.argval for step in steps if step.opcode in dis.hasname}
        self.globals = {s.argval for s in steps if s.opname in ("LOAD_GLOBAL", "LOAD_NAME")}
        used = (step for step, then in pairwise(steps) if then.opname not in ATTRIBUTE)
        self.whole = {step.argval for step in used if step.opcode in dis.hasname}
        self.strings = [
            s.argval for s in steps if s.opname == "LOAD_CONST" and type(s.argval) is str
        ]
        self.compiled, self.source = _compiled(code), ""
        linecache.checkcache(code.co_filename)
        tree, functions = _parsed("".join(linecache.getlines(code.co_filename)))
        if (code.co_firstlineno, self.compiled) in functions:
            constants = [v for node in tree.body for v in _assigned(node, self.globals)]
            for node in ast.walk(tree):  # the innermost comes last
                if body := _body(node, code):
                    self.source = _text([body, constants])


def _assigned(node: ast.stmt, names: set[str]) -> Iterator[ast.AST | None]:
    """Yield the expressions that a statement assigns to any of these names."""
    if isinstance(node, ast.Assign | ast.AnnAssign):
        for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
            parts = [getattr(side, "elts", []) for side in (target, node.value)]  # a, b = 1, 2
            alike = 0 < len(parts[0]) == len(parts[1])
            for left, right in zip(*parts, strict=True) if alike else [(target, node.value)]:
                stored = (n for n in ast.walk(left) if isinstance(n, ast.Name))
                if any(type(name.ctx) is ast.Store and name.id in names for name in stored):
                    yield right


def _body(node: ast.AST, code: CodeType) -> list[ast.AST]:
    """Return the parameters and statements of a node, if it defines this code."""
    if isinstance(node, ast.FunctionDef) and node.name == code.co_name:
        if code.co_firstlineno in (node.lineno, *(line.lineno for line in node.decorator_list)):
            return [node.args, *node.body]
    elif isinstance(node, ast.Lambda) and code.co_name == "<lambda>":
        body, spans = node.body, (((a, c), (b, d)) for a, b, c, d in code.co_positions() if a and d)
        start, end = (body.lineno, body.col_offset), (body.end_lineno, body.end_col_offset)
        if node.lineno == code.co_firstlineno and any(start <= a < b <= end for a, b in spans):
            return [node.args, ast.Return(body)]
    return []


def _compiled(code: CodeType) -> str:
    steps = [step for step in dis.get_instructions(code) if step.opname not in FILLERS]

    def argument(step: dis.Instruction) -> object:
        if step.opcode in dis.hasjrel:
            return sum(other.offset < step.argval for other in steps)
        if isinstance(step.argval, CodeType):
            return _compiled(step.argval)
        return sorted(map(repr, step.argval)) if type(step.argval) is frozenset else step.argval

    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return repr([parameters, *((step.opname, argument(step)) for step in steps)])


def _blocks(code: CodeType) -> Iterator[CodeType]:
    """Yield the code, and all that is nested in it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)


def _text(node: object) -> str:
    match node:
        case list():
            return ",".join(filter(None, map(_text, node)))
        case ast.Expr(value=ast.Constant()) | ast.Pass():
            return ""
        case ast.AnnAssign(value=value):
            return _text(ast.Assign([node.target], value)) if value else ""
        case ast.Constant():
            return repr(node.value)
        case ast.AST():  # later versions of Python add fields, which old syntax leaves empty
            fields = [(k, v) for k, v in ast.iter_fields(node) if v and k not in INERT]
            return f"{type(node).__name__}({' '.join(f'{k}={_text(v)};' for k, v in fields)})"
    return str(node)


@lru_cache(16)
def _parsed(source: str) -> tuple[ast.Module, set[tuple[int, str]]]:
    """Return a file's tree, and the first line and compiled text of each function in it."""
    try:
        with warnings.catch_warnings(action="ignore"):  # the import has given them
            tree = ast.parse(source)
            # A notebook compiles each statement alone, which gives other instructions.
            units = [tree, *(ast.Module([node], []) for node in tree.body)]
            codes = [compile(unit, "", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT) for unit in units]
    except (SyntaxError, ValueError):
        return ast.Module([], []), set()
    return tree, {(f.co_firstlineno, _compiled(f)) for code in codes for f in [*_blocks(code)][1:]}
