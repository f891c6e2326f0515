"""A message that Python's users can get never names an option by its flag alone.

To name an option, write ``name (--flag)``, as ``keyword_and_flag`` does. To advise a value, write
``--flag VALUE (name=VALUE in Python)``, as ``option_flag`` does.
"""

import ast
import re
from pathlib import Path

import pytest

import snellen
from snellen.core.options import option_flag

PACKAGE = Path(snellen.__file__).parent
FLAG = re.compile(r"(?<![\w-])--(?:no-)?([a-z][a-z-]*|\{\})")
# Their texts are the command's help. A docstring gets keywords in place of the flags.
DECLARATIONS = {"option", "rule", "input_option", "display_option", "execution_option"}
# Flags that are no keyword, with what Python has instead.
PYTHON_WAYS = {"save": ".save(", "sample_csv": 'to_csv(path, "samples")', "json": "per_class"}


def is_help_or_docstring(node):
    if isinstance(node, ast.Call):
        return ast.unparse(node.func).rpartition(".")[2] in DECLARATIONS
    if isinstance(node, ast.Assign):
        return ast.unparse(node.targets[0]).endswith("_help")
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def piece_of_text(node):
    """``{}`` stands for what is filled in."""
    if isinstance(node, ast.Constant):
        return node.value
    is_flag = re.match(r"(options\.)?flag\(", ast.unparse(node.value))
    return "--{}" if is_flag else "{}"


def texts_in(node):
    """Each string, with its line."""
    if isinstance(node, ast.JoinedStr):
        yield node.lineno, "".join(map(piece_of_text, node.values))
    elif isinstance(node, ast.Constant) and isinstance(node.value, str):
        yield node.lineno, node.value
    elif not is_help_or_docstring(node):
        for child in ast.iter_child_nodes(node):
            yield from texts_in(child)


def has_keyword(text, flag):
    keyword = flag[1].replace("-", "_")
    if text[: flag.start()].endswith((f"{keyword} (", "pip install ")):
        return True
    python_way = re.escape(PYTHON_WAYS.get(keyword, f"{keyword}="))
    return re.search(rf"\(.*{python_way}.* in Python\)", text[flag.end() :]) is not None


def lone_flags(source):
    return [
        f"line {line}: {flag[0]}"
        for line, text in texts_in(ast.parse(source))
        for flag in FLAG.finditer(text)
        if not has_keyword(text, flag)
    ]


def test_no_message_outside_the_command_names_only_a_flag():
    only_commands = ("cli/", "explore/", "detection/converting.py", "formats/objects/writers/")
    paths = [
        path
        for path in PACKAGE.rglob("*.py")
        if not path.relative_to(PACKAGE).as_posix().startswith(only_commands)
    ]
    assert len(paths) > 100
    faults = [
        f"{path.relative_to(PACKAGE)}, {fault}"
        for path in paths
        for fault in lone_flags(path.read_text(encoding="utf-8"))
    ]
    assert not faults, "\n".join(faults)


@pytest.mark.parametrize(
    ("source", "count"),
    [
        ('raise InputError("Give --binary or --truth-threshold.")', 2),
        ('cause = "Give binary (--binary) or --threshold."', 1),
        ('cause = f"Use --ignore {label} (classes= in Python)."', 1),
        ('cause = f"{flag(name)} has no use."', 1),
        ('cause = "Use --save RUN."', 1),
        ('cause = f"Use --truth-remap {remap} (truth_remap= in Python)."', 0),
        ('field = option(False, switch, "as --within says")', 0),
    ],
)
def test_a_lone_flag_is_found(source, count):
    assert len(lone_flags(source)) == count


@pytest.mark.parametrize(
    ("name", "value", "advice"),
    [
        ("multi_label", True, "--multi-label (multi_label=True in Python)"),
        ("ignore", "none", '--ignore none (ignore="none" in Python)'),
        ("ignore", -1, "--ignore=-1 (ignore=-1 in Python)"),
        ("min", {"AP": 0.4}, '--min AP=0.4 (min={"AP": 0.4} in Python)'),
        ("truth_remap", {-1: 0}, "--truth-remap=-1=0 (truth_remap={-1: 0} in Python)"),
    ],
)
def test_advice_is_written_for_the_command_and_for_python(name, value, advice):
    assert option_flag(name, value) == advice
