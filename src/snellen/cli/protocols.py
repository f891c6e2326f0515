"""``snellen protocols``: list every task's protocols, or explain one."""

from snellen.cli.arguments import Parser
from snellen.core import options
from snellen.core.registry import load_task
from snellen.report.protocols import protocol_text
from snellen.report.terminal import table
from snellen.tasks import TASKS


def protocols(arguments: list[str]) -> None:
    """A name that several tasks share is explained for each."""
    parser = Parser("protocols", "[NAME]", "List every task's protocols, or explain one.")
    parser.add_argument(
        "name", nargs="?", metavar="NAME", help="a protocol to explain, such as coco"
    )
    name = parser.parse(arguments)["name"]
    known = {task: load_task(task).named_protocols() for task in TASKS}
    if name is None:
        for task, named in known.items():
            rows = [[f"  {protocol.name}", protocol.about] for protocol in named.values()]
            print(f"{task} (the first is the default)", *table(rows, "<<"), "", sep="\n")
        print("snellen protocols NAME explains one.")
        return
    names = dict.fromkeys(key for named in known.values() for key in named)
    name = options.checked("The protocol", name, options.one_of(*names))
    texts = [protocol_text(task, named[name]) for task, named in known.items() if name in named]
    print("\n\n".join(texts))
