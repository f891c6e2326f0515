"""Run a page's examples in order, as a reader would. Most run in this process, for speed."""

import contextlib
import importlib.util
import io
import os
import re
import shlex
import socket
import subprocess
import sys
import tempfile
import tomllib
import warnings
from pathlib import Path
from unittest import mock

import snellen
from snellen.cli.main import main
from tests.manual.pages import ROOT, examples_in
from tests.manual.sample_files import write_sample_files

_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_SHELL_SYNTAX = re.compile(r"[|<>&;$*]")


def run_page(page):
    """Each example whose output the page shows, with the output that it really gives."""
    text = page.read_text(encoding="utf-8")
    examples = list(examples_in(text))
    if not examples:
        return []
    outputs = []
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        mock.patch.object(tempfile, "tempdir", folder),
        mock.patch.object(socket, "getaddrinfo", side_effect=OSError("examples stay offline")),
        warnings.catch_warnings(action="ignore", category=snellen.InputWarning),
    ):
        write_sample_files(page.name)
        session = _Session()
        for example, following in zip(examples, [*examples[1:], None], strict=True):
            place = f"{page.name}, line {example.line}"
            try:
                output = session.run(example)
            except Exception as error:
                error.add_note(f"In {place}.")
                raise
            shows_status = following is not None and following.code.strip() == "echo $?"
            shows_error = example.output and text[example.output].startswith("error:")
            is_verdict = session.status == 1 and example.code.startswith("snellen check")
            may_fail = shows_status or shows_error or is_verdict
            assert session.status == 0 or may_fail, f"{place} fails:\n{output}"
            if example.output and output is not None:
                outputs.append((example, output))
    return outputs


class _Session:
    """A reader's terminal and Python prompt."""

    def __init__(self):
        self.status = 0
        self._names = {"__name__": "example"}

    def run(self, example):
        """The output, or None if the example is checked without being run."""
        last_status, self.status = self.status, 0
        if example.kind == "file":
            Path(example.file).parent.mkdir(parents=True, exist_ok=True)
            Path(example.file).write_text(example.code, encoding="utf-8")
            return None
        if example.tested_in:
            _check_example_tested_elsewhere(example)
            return None
        if example.kind != "shell":
            return self._python(example.code, "exec" if example.kind == "script" else "single")
        if example.code.strip() == "echo $?":
            return f"{last_status}\n"
        return self._shell(example.code.replace("\\\n", " "))

    def _python(self, code, mode):
        if ".install()" in code:  # which would replace a reference library for all later tests
            return self._process([sys.executable, "-c", code])
        with _printed() as output:
            exec(compile(code, "<example>", mode), self._names)
        return output.getvalue()

    def _shell(self, command):
        program, *arguments = shlex.split(command, comments=True)
        if _check_project_command(program, arguments):
            return None
        if program == "cd":
            os.chdir(*arguments)
            return ""
        if program == "snellen" and arguments[0] == "explore":
            _start_and_stop_explorer(arguments)
            return None
        needs_shell = _SHELL_SYNTAX.search(_QUOTED.sub("", command).partition(" #")[0])
        if program != "snellen" or arguments[0] == "exec" or needs_shell:
            return self._process(["bash", "-o", "pipefail", "-c", command])
        self.status, output = _snellen(arguments)
        return output

    def _process(self, command):
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        process = subprocess.run(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            env=os.environ | {"PATH": path, "LC_ALL": "C.UTF-8"},
        )
        self.status = process.returncode
        return process.stdout


@contextlib.contextmanager
def _printed():
    """Both streams in one text, as a terminal shows them."""
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        yield output


def _snellen(arguments):
    with _printed() as output:
        status = main(arguments)
    return status, output.getvalue()


def _start_and_stop_explorer(arguments):
    command = [sys.executable, "-m", "snellen", *arguments, "--no-browser"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(command, encoding="utf-8", **streams) as server:
        printed = ""
        try:
            for line in server.stdout:
                printed += line
                if "http://127.0.0.1:" in line:
                    return
        finally:
            server.terminate()
    raise AssertionError(f"The explorer did not start:\n{printed}")


def _check_project_command(program, arguments):
    """Whether this installs, tests or times snellen itself. Then only its names are checked."""
    if program == "make":
        makefile = (ROOT / "Makefile").read_text(encoding="utf-8")
        for target in (word for word in arguments if "=" not in word):
            assert f"\n{target}:" in makefile, f"There is no target {target}."
        return True
    if program == "pip":
        settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
        for extras in re.findall(r"\[(.*?)\]", " ".join(arguments)):
            assert set(extras.split(",")) <= set(settings["project"]["optional-dependencies"])
        return True
    if program == ".venv/bin/python" and arguments[0] == "-m":
        assert importlib.util.find_spec(arguments[1]), f"There is no module {arguments[1]}."
        return True
    return False


def _check_example_tested_elsewhere(example):
    assert (ROOT / example.tested_in).exists(), f"There is no {example.tested_in}."
    if example.kind == "script":
        compile(example.code, "<example>", "exec")
        return
    program, *arguments = shlex.split(example.code, comments=True)
    if program == "snellen" and arguments[0] != "exec":
        _, usage = _snellen([arguments[0], "--help"])
        flags = {word.partition("=")[0] for word in arguments if word.startswith("--")}
        assert flags <= set(re.findall(r"--[\w-]+", usage))
