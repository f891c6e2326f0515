"""MkDocs hooks: add the pages that lie outside docs/, the generated references, and formulas."""

import contextlib
import io
import json
import re
from pathlib import Path

from latex2mathml.converter import convert
from mkdocs.structure.files import File

import snellen
from snellen.cli.main import COMMANDS, ON_RUNS, main
from snellen.tasks import TASKS, module_name

ROOT = Path(__file__).parent.parent
TOP_PAGES = {
    "README.md": "index.md",
    "CHANGELOG.md": "changelog.md",
    "CONTRIBUTING.md": "contributing.md",
}
SAME_OPTIONS = ("evaluate_all", "Evaluator")  # these take the keywords of evaluate
NOT_MADE_BY_USERS = ("Result", "Comparison", "Verdict", "Choice", "InputError")
RETURNED_AND_FRAMEWORK_CLASSES = [
    "snellen.analysis.comparing.Comparison",
    "snellen.analysis.checking.Verdict",
    "snellen.analysis.thresholds.Choice",
    "snellen.torchmetrics.MeanAveragePrecision",
    "snellen.torchmetrics.TaskMetric",
    "snellen.transformers.DetectionMetrics",
    "snellen.transformers.SemanticMetrics",
]


def on_config(config):
    """Put a page for each task under the Python reference."""
    reference = next(section["Reference"] for section in config.nav if "Reference" in section)
    python = next(entry["Python"] for entry in reference if "Python" in entry)
    python += [{f"snellen.{module_name(task)}": f"api-{task}.md"} for task in TASKS]


def on_files(files, config):
    """The site has everything that a page links to, so it needs no repository beside it."""
    pages = {f"api-{task}.md": _task_reference(task) for task in TASKS}
    for name, page in TOP_PAGES.items():
        pages[page] = (ROOT / name).read_text(encoding="utf-8").replace("](docs/", "](")
    for script in ROOT.glob("examples/**/*.py"):
        name = script.relative_to(ROOT).as_posix()
        pages[f"{name}.md"] = f"# {name}\n\n```python\n{script.read_text(encoding='utf-8')}```\n"
    for name, content in pages.items():
        files.append(File.generated(config, name, content=content))


def on_page_markdown(markdown, **_):
    """Point links at the added pages. Formulas become MathML, which needs no script or font."""
    for name, page in TOP_PAGES.items():
        markdown = re.sub(rf"\]\((\.\./)?{name}", f"]({page}", markdown)
    markdown = re.sub(r"\]\((?:\.\./)?(examples/\S+?\.py)\)", r"](\1.md)", markdown)
    markdown = re.sub(r"^```math\n(.*?)^```$", _formula, markdown, flags=re.MULTILINE | re.DOTALL)
    if "<!-- every command -->" in markdown:
        markdown = markdown.replace("<!-- every command -->", _command_reference())
    return markdown.replace("<!-- every shared name -->", _shared_reference())


def _formula(block):
    return f'<div class="formula">{convert(block[1], display="block")}</div>'


def _command_reference():
    sections = []
    groups = {"Tasks": TASKS, "Commands on saved runs": ON_RUNS, "Other commands": COMMANDS}
    for title, commands in groups.items():
        sections.append(f"## {title}")
        for command in commands:
            with contextlib.redirect_stdout(io.StringIO()) as usage:
                main([command, "--help"])
            sections.append(f"### snellen {command}\n\n```text\n{usage.getvalue()}```")
    return "\n\n".join(sections)


def _shared_reference():
    names = [name for name in snellen.__all__ if callable(getattr(snellen, name))]
    names.sort(key=lambda name: name != "Result")
    paths = [f"snellen.{name}" for name in names] + RETURNED_AND_FRAMEWORK_CLASSES
    paths.insert(1, "snellen.core.evaluator.Evaluator")
    return "\n\n".join(map(_entry, paths))


def _entry(path):
    """The mkdocstrings directive for one name."""
    name = path.rpartition(".")[2]
    if name in SAME_OPTIONS or name in NOT_MADE_BY_USERS or name.endswith("Protocol"):
        hidden = ("separate_signature", "show_signature", "show_docstring_parameters")
        return f"::: {path}\n    options: {json.dumps(dict.fromkeys(hidden, False))}"
    return f"::: {path}"


def _task_reference(task):
    module = getattr(snellen, module_name(task))
    sections = [
        f"# {module.__name__}",
        f"Score {TASKS[task]}. `evaluate_all` and `Evaluator` take the options of `evaluate`.",
        "[Results and evaluators](api.md) describes what all tasks share.",
    ]
    others = [name for name in module.__all__ if name not in ("evaluate", *SAME_OPTIONS)]
    for name in ("evaluate", *SAME_OPTIONS, *others):
        if name == "PROTOCOLS":
            names = ", ".join(f"`{protocol}`" for protocol in module.PROTOCOLS)
            sections.append(f"## PROTOCOLS\n\nThe named protocols, as a dictionary: {names}.")
        else:
            sections.append(_entry(f"{module.__name__}.{name}"))
    return "\n\n".join(sections)
