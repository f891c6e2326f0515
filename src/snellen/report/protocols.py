"""Protocols as text: one explained, or several side by side with their results."""

import dataclasses
import textwrap

from snellen.core.errors import counted, printable
from snellen.core.options import flag
from snellen.core.protocol import Protocol
from snellen.core.results.all_protocols import ResultsByProtocol
from snellen.report.terminal import WIDTH, counts_text, number_text, table


def protocol_text(task: str, protocol: Protocol) -> str:
    """Each rule's value and meaning, from the protocol's own fields."""
    lines = [f"{task}, protocol {protocol.name}: {protocol.about}"]
    fields = [f for f in dataclasses.fields(protocol) if "about" in f.metadata]
    for title, settable in (("Fixed rules", False), ("Settings, which options can change", True)):
        lines += ["", title]
        for field in fields:
            is_settable = "convert" in field.metadata
            if is_settable == settable and getattr(protocol, field.name) is not None:
                name = flag(field.name) if settable else field.name.replace("_", " ")
                lines += _wrapped(f"{name}: {protocol.described(field.name)}", 2)
                lines += _wrapped(field.metadata["about"], 6)
    return "\n".join(lines)


def all_protocols_text(rulers: ResultsByProtocol) -> str:
    """The headline numbers, then the settings that make them differ, then the signatures."""
    results = rulers.results
    first = next(iter(results.values()))
    counts = counts_text(first)
    numbers = []
    for name, result in results.items():
        metrics = list(result.descriptions.values())
        headlines = [metric for metric in metrics if metric.in_class_table] or metrics
        for place, metric in enumerate(headlines[:2]):
            label = name if place == 0 else ""
            numbers.append([label, number_text(result[metric.name]), metric.title])
    settings = [["", *results]] + [
        [key.replace("_", " "), *(r.protocol.described(key, brief=True) for r in results.values())]
        for key in rulers.differences()
    ]
    sections = [
        [f"{first.task} under {counted(len(results), 'protocol')}: {counts}"],
        table(numbers, "<><"),
        table(settings, "<" * (len(results) + 1)) if len(settings) > 1 else [],
        [printable(f"Not scored: {reason}") for reason in rulers.skipped.values()],
        [result.signature for result in results.values()],
        ["These numbers cannot be compared with each other. snellen protocols NAME explains one."],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _wrapped(text: str, indent: int) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(text, WIDTH, initial_indent=margin, subsequent_indent=" " * 6)
