"""Every message that the source and the templates ask to have translated."""

import ast

import jinja2

from tests.tables import ROOT


def _texts(node):
    if isinstance(node, ast.IfExp):
        return _texts(node.body) + _texts(node.orelse)
    return [node.value] if isinstance(node, ast.Constant) else []


def _of_call(call):
    name = getattr(call.func, "id", "")
    if name in ("tr", "phrase"):
        assert not isinstance(call.args[0], ast.JoinedStr), ast.unparse(call)
        return dict.fromkeys(_texts(call.args[0]))
    if name == "tr_plural":
        return dict(zip(_texts(call.args[0]), _texts(call.args[1]), strict=True))
    if name == "plural":
        one, *many = (each.value for each in call.args[1:])
        return {f"{{count}} {one}": f"{{count}} {many[0] if many else one + 's'}"}
    return {}


def messages():
    """Each with its plural, or None."""
    found = {}
    for path in sorted((ROOT / "dtexp").rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            found |= _of_call(node) if isinstance(node, ast.Call) else {}
    for path in sorted((ROOT / "dtexp" / "report" / "assets").glob("*.html")):
        calls = jinja2.Environment().parse(path.read_text("utf-8")).find_all(jinja2.nodes.Call)
        found |= {own.args[0].value: None for own in calls if getattr(own.node, "name", "") == "tr"}
    return found
