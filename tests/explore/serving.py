"""A running explorer on a free port of this machine, and runs to put in it."""

import contextlib
import csv
import functools
import http.client
import io
import json
import threading
from urllib.parse import urlencode, urlsplit

from snellen.core.registry import load_task
from snellen.explore.app import create_app
from snellen.explore.server import Server
from tests.every_task import module_of

# A server takes longer to stop than most tests take, so they are waited for together.
STOPPING = []


class Client:
    """It talks only to the server that it is given."""

    def __init__(self, server):
        self.server, self.address = server, server.address
        self.root = urlsplit(server.address).path

    def request(self, path, method="GET", **headers):
        """The path is sent as it is. Returns the response, with its ``body``."""
        connection = http.client.HTTPConnection("127.0.0.1", self.server.port, timeout=60)
        with contextlib.closing(connection):
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            response.body = response.read()
        return response

    def api(self, route, **parameters):
        """``class_`` stands for the parameter ``class``."""
        given = {name.rstrip("_"): value for name, value in parameters.items()}
        return self.request(f"{self.root}api/{route}?{urlencode(given)}")

    def ask(self, route, **parameters):
        response = self.api(route, **parameters)
        assert response.status == 200, response.body
        return json.loads(response.body)

    def exported(self, **parameters):
        body = self.api("export", **parameters).body
        assert body.startswith(b"\xef\xbb\xbf")
        return list(csv.DictReader(io.StringIO(body.decode("utf-8-sig"), newline="")))


@contextlib.contextmanager
def serving(runs, images=None, slices=None):
    server = Server(create_app(runs, images, slices))
    running = contextlib.ExitStack()
    running.enter_context(server.in_background())
    try:
        yield Client(server)
    finally:
        STOPPING.append(threading.Thread(target=running.close))
        STOPPING[-1].start()


@functools.cache
def demo_runs(task, folder):
    """The old and the new run of a task's demo, whose files are kept below a folder."""
    (folder / task).mkdir()
    demo = load_task(task).write_demo(str(folder / task))
    evaluate = module_of(task).evaluate
    return {
        "old": evaluate(demo.truth, demo.baseline),
        "new": evaluate(demo.truth, demo.predictions),
    }


def boxes_run(class_name="cat", ids=("a", "b", "c")):
    """Three images of 100 x 80, with errors that can be counted by eye.

    a: a cat found at 0.9, a small dog taken for a cat at 0.8, and a false dog at 0.3.
    b: a dog found at 0.6, and a cat that is missed. c: a cat found at 0.2.
    """
    objects = [(0, 1, [10, 10, 40, 40]), (0, 2, [60, 10, 20, 20])]
    objects += [(1, 2, [10, 10, 40, 40]), (1, 1, [55, 40, 35, 35]), (2, 1, [10, 10, 40, 40])]
    found = [(0, 1, [10, 10, 40, 40], 0.9), (0, 1, [60, 10, 20, 20], 0.8)]
    found += [(0, 2, [5, 60, 10, 10], 0.3), (1, 2, [10, 10, 40, 40], 0.6)]
    found += [(2, 1, [12, 10, 40, 40], 0.2)]
    truth = {
        "images": [{"id": name, "width": 100, "height": 80} for name in ids],
        "categories": [{"id": 1, "name": class_name}, {"id": 2, "name": "dog"}],
        "annotations": [
            {"id": number, "image_id": ids[image], "category_id": label, "bbox": box}
            for number, (image, label, box) in enumerate(objects, 1)
        ],
    }
    predictions = [
        {"image_id": ids[image], "category_id": label, "bbox": box, "score": score}
        for image, label, box, score in found
    ]
    return module_of("detection").evaluate(truth, predictions)
