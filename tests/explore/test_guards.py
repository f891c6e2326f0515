import io
import signal
import socket
import subprocess
import sys
import threading
from urllib.parse import urlsplit

import pytest
from PIL import Image

from snellen.explore.routes import NAMES
from tests.explore.serving import boxes_run, serving

pytestmark = pytest.mark.filterwarnings("ignore::snellen.InputWarning")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    folder = tmp_path_factory.mktemp("home")
    (folder / "images").mkdir()
    Image.new("RGB", (100, 80), "red").save(folder / "images" / "a.png")
    Image.new("RGB", (100, 80), "blue").save(folder / "b.png")  # outside the folder
    with serving(boxes_run(), folder / "images") as client:
        yield client


def test_it_listens_on_loopback_only(client):
    assert client.server._socket.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize("path", ["", "static/main.js", *(f"api/{name}" for name in NAMES)])
def test_nothing_is_served_without_the_whole_token(client, path):
    for start in ("/", "//", client.root[:-2] + "/", client.root[:-1] + "x/", "/%C3%A9/"):
        response = client.request(start + path)
        assert response.status == 403 and client.root[1:-1].encode() not in response.body


def test_each_server_has_a_token_of_its_own(client):
    with serving(boxes_run()) as other:
        assert other.request(other.root).status == 200
        assert other.request(client.root).status == 403


def test_only_this_machines_names_pass_as_the_host(client):
    """The header is all that differs. A tunnel may give the server another port."""
    for host, status in [
        ("localhost:9000", 200),
        ("127.0.0.1", 200),
        ("other.example", 400),
        ("localhost.other.example", 400),
        ("", 400),
    ]:
        assert client.request(client.root, Host=host).status == status


def test_every_answer_has_the_strict_policy(client):
    for path in (client.root, client.root + "api/overview", client.root + "nothing", "/"):
        headers = client.request(path).headers
        policy = headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy and "*" not in policy
        assert headers["Referrer-Policy"] == "no-referrer"
        assert "Access-Control-Allow-Origin" not in headers and "Set-Cookie" not in headers


def test_no_request_names_a_file(client):
    for path in ("static/../app.py", "static/%2e%2e/app.py", "static/", "images/a.png"):
        assert client.request(client.root + path).status == 404
    for number in ("a.png", "../b.png", "-1", "99"):
        assert client.api("photograph", number=number).status == 400
    assert client.request(client.root + "api/overview", "POST").status == 405


def test_only_photographs_in_the_folder_are_served(client):
    inside, outside = (client.ask("drawing", sample=sample)["panels"][0] for sample in (0, 1))
    assert outside["photograph"] is None
    picture = Image.open(io.BytesIO(client.api("photograph", number=inside["photograph"]).body))
    assert picture.size == (100, 80) and picture.getpixel((50, 40))[0] > 250


@pytest.mark.parametrize(
    ("route", "name", "value"),
    [
        ("listing", "run", "1"),
        ("listing", "against", "x"),
        ("listing", "threshold", "nan"),
        ("listing", "size", "huge"),
        ("listing", "kind", "XP"),
        ("listing", "count", "100000"),
        ("items", "start", "-1"),
        ("drawing", "sample", "3"),
        ("drawing", "match", "1e9"),
        ("drawing", "side", "0"),
        ("details", "sample", "0.5"),
    ],
)
def test_a_bad_parameter_is_named(client, route, name, value):
    response = client.api(route, **{name: value})
    assert response.status == 400 and value.encode() in response.body
    assert response.headers["Content-Type"].startswith("text/plain")


def test_the_address_that_starts_the_browser_works_once(monkeypatch):
    opened, is_open = [], threading.Event()
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setattr("webbrowser.open", lambda address: (opened.append(address), is_open.set()))
    with serving(boxes_run()) as client:
        client.server.open_browser()
        assert is_open.wait(30) and client.root[:-1] not in opened[0]
        path = urlsplit(opened[0]).path
        assert client.request(path).headers["Location"] == client.root
        assert client.request(path).status == 403


def test_the_command_refuses_bad_input_before_it_listens(command, tmp_path, demos):
    run, other = tmp_path / "a.run", tmp_path / "b.run"
    boxes_run().save(run)
    demos("regression")["new"].save(other)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, words in [
            ([tmp_path / "gone.run"], "gone.run"),
            ([run, other], "cannot be compared"),
            ([run, "--images", run], "is not a folder"),
            ([run, "--port", "70000"], "--port"),
            ([run, "--port", taken.getsockname()[1]], "Give another with --port"),
        ]:
            status, output, message = command("explore", *arguments, "--no-browser")
            assert (status, output) == (2, "") and words in message


def test_the_command_names_the_extra_that_it_lacks(command, monkeypatch):
    monkeypatch.setitem(sys.modules, "uvicorn", None)
    status, _, message = command("explore", "a.run")
    assert status == 2 and "[explore]" in message


@pytest.mark.skipif(sys.platform == "win32", reason="Ctrl-C cannot be sent to one process")
def test_the_command_prints_its_address_and_stops_quietly(tmp_path):
    boxes_run().save(tmp_path / "a.run")
    command = [sys.executable, "-m", "snellen", "explore", tmp_path / "a.run", "--no-browser"]
    # A background job ignores Ctrl-C, and its children would too.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    signal.signal(signal.SIGINT, before)
    with process:
        try:
            address = urlsplit(process.stdout.readline().split()[1].decode())
            with socket.create_connection((address.hostname, address.port)) as connection:
                connection.sendall(f"GET {address.path} HTTP/1.1\nHost: localhost\n\n".encode())
                assert connection.recv(12) == b"HTTP/1.1 200"
        finally:
            process.send_signal(signal.SIGINT)
        assert process.wait(30) == 130 and process.stderr.read() == b""
