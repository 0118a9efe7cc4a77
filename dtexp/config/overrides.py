"""Making what people type acceptable to Hydra's override grammar."""

import json
import os
import re
from contextlib import suppress
from typing import Any

from dtexp.errors import DtexpError
from dtexp.passwords import redact

# Keys whose values are people's own text: taken as typed, whatever they contain.
TEXT_KEYS = re.compile(
    r"dataset\.(path|target|positive|sheet|weight|amount)|eval\.(path|sheet|group|column|start)"
    r"|tracking\.(dir|uri|experiment)|algo\.first_split"
)
LIST_KEYS = re.compile(r"dataset\.(features|drop|categorical|missing|classes|special)|plugins")
# Hydra cannot quote a mapping's keys, so these travel as text, and `read_mapping` reads them.
MAPPING_KEYS = re.compile(
    r"algo\.(class_weight|cost_matrix|monotone|round)|prune\.priors|dataset\.(missing|special)"
)
OPTIONAL = "++"  # to Hydra: add the key if it is not there
URI_VARIABLE = "DTEXP_TRACKING_URI"

_ITEM = re.compile(r"""\s*('[^']*'|"[^"]*"|(?:\[[^\]]*\]|\([^)]*\)|[^,])+)""")
_MAPPING = re.compile(r"\{(?:[^{}]|\{[^{}]*\})*\}|[^,]+")
_MAPPING_KEY = re.compile(r"""([{,])\s*(?:'([^']*)'|"([^"]*)"|([^{}:,]+?))\s*:\s*\+?""")
_NAMED_LIST = re.compile(
    r"""\s*('[^']*'|"[^"]*"|[^:,]+)\s*:\s*(\[(?:'[^']*'|[^\]])*\]|[^,\[\]{}]+)\s*(?:,|$)"""
)
_WORD = re.compile(r"""'[^']*'|"[^"]*"|[^,:\[\]{}()'"]+""")


def prepare(override: str, sweeping: bool) -> str:
    """Quote an override's text. In a sweep, commas still part its values."""
    prefixed, equals, value = override.partition("=")
    key = prefixed.lstrip("+")
    if not equals and not override.startswith("~"):
        raise DtexpError(
            f"'{redact(override)}' is not a setting. Write key=value, and quote values with spaces."
        )
    if re.fullmatch(r"(dataset|algo|criterion|prune|eval)\.(name|option)", key):
        group = key.partition(".")[0]
        raise DtexpError(
            f"{override} would rename the {group} and keep its settings. Write {group}={value}."
        )
    if key in ("dataset", "algo", "criterion", "prune", "eval") and not re.fullmatch(
        r"(?!null$)[^\[{].*", value
    ):
        raise DtexpError(f"{override} chooses no {key}. `dtexp --help` lists the choices.")
    if key.startswith("tune.") and key != "tune.folds" and equals:
        prefixed = OPTIONAL + key
    if key == "tracking.uri" and redact(value) != value:
        # Hydra writes overrides to files, but leaves this reference unresolved.
        os.environ[URI_VARIABLE] = value.strip("'\"")
        return f"{prefixed}=${{oc.env:{URI_VARIABLE}}}"
    if not equals or value == "null" or value.startswith("${oc.env:"):
        return override
    if TEXT_KEYS.fullmatch(key):
        return f"{prefixed}={','.join(map(_quoted, _ITEM.findall(value) if sweeping else [value]))}"
    if MAPPING_KEYS.fullmatch(key) and (value.startswith("{") or not LIST_KEYS.fullmatch(key)):
        values = _MAPPING.findall(value) if sweeping else [value]
        return (
            f"{prefixed}={','.join(each if each == 'null' else _quoted(each) for each in values)}"
        )
    if LIST_KEYS.fullmatch(key):
        lists = _ITEM.findall(value) if sweeping and value.startswith("[") else [value]
        return f"{prefixed}={','.join(_quoted_list(key, each) for each in lists)}"
    return f"{prefixed}={_WORD.sub(_quoted_if_foreign, value)}"


def for_those_that_have_them(overrides: list[str]) -> list[str]:
    """Where a sweep tries several options, mark the settings that only some of them may have."""
    swept = {each.partition("=")[0] for each in overrides if re.match(r"\w+=.*[,*]", each)}
    swept |= {"criterion", "prune"} if "algo" in swept else set()
    return [OPTIONAL * (key_group(each) in swept) + each for each in overrides]


def key_group(override: str) -> str | None:
    found = re.match(r"(\w+)\.\w+=", override)
    return found[1] if found else None


def read_mapping(key: str, value: Any) -> Any:
    """The mapping that `prepare` sent as text. Any other value is returned as it is."""
    if not (MAPPING_KEYS.fullmatch(key) and isinstance(value, str) and value.startswith("{")):
        return value
    if LIST_KEYS.fullmatch(key):
        return _lists_by_name(key, value)
    try:
        return json.loads(
            _MAPPING_KEY.sub(lambda m: f"{m[1]}{json.dumps(m[2] or m[3] or m[4])}:", value)
        )
    except ValueError:
        raise DtexpError(
            f"{key}={value} cannot be read. Write it as {{name:1,other:0.5}}."
        ) from None


def read_setting(key: str, text: str) -> Any:
    """A setting's value as `prepare` and Hydra would give it, for commands that use neither."""
    if text == "null":
        return None
    if LIST_KEYS.fullmatch(key):
        return read_mapping(key, text) if text.startswith("{") else _items(key, text)
    with suppress(ValueError):
        return text if TEXT_KEYS.fullmatch(key) else json.loads(text.lower())
    return text


def _lists_by_name(key: str, text: str) -> dict[str, list[str]]:
    inner = text[1:].removesuffix("}")
    if not text.endswith("}") or _NAMED_LIST.sub("", inner).strip():
        raise DtexpError(f'{key}={text} cannot be read. Write it as "{key}={{score:[-999,-1]}}".')
    return {_unquoted(name.strip()): _items(key, own) for name, own in _NAMED_LIST.findall(inner)}


def _items(key: str, text: str) -> list[str]:
    inner = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    items = [item.strip() for item in _ITEM.findall(inner)]
    for item in items:
        is_unbalanced = item.count("[") != item.count("]")
        if item == _unquoted(item) and (is_unbalanced or re.search(r"^[\[{]|:\s*\[", item)):
            raise DtexpError(
                f'{key}={text} is not a plain list. Write it as "{key}=[a,b]", with single '
                "quotes around an item that starts with a bracket."
            )
    return list(map(_unquoted, items))


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "'\"" else text


def _quoted(text: str) -> str:
    text = _unquoted(text)
    text = re.sub(r"(\\*)\$\{", r"\1\1\\${", text)  # not an interpolation
    text = re.sub(r"(\\*)'", r"\1\1\\'", text)
    n_trailing = len(text) - len(text.rstrip("\\"))  # these would escape the closing quote
    return "'" + text + "\\" * n_trailing + "'"


def _quoted_list(key: str, text: str) -> str:
    return f"[{','.join(map(_quoted, _items(key, text)))}]"


def _quoted_if_foreign(word: re.Match[str]) -> str:
    return word[0] if word[0].isascii() or word[0][0] in "'\"" else _quoted(word[0].strip())
