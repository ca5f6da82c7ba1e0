"""Wrong settings, outages and links, against real servers."""

import socket
import socketserver
import threading
import traceback
import urllib.error
import urllib.request
from contextlib import suppress

import pytest

from storygen.errors import StoreError
from storygen.store import BookStore, connection, link, open_store
from tests.store import servers


def failure(url):
    with pytest.raises(StoreError) as refusal:
        open_store(url).check()
    return "".join(traceback.format_exception(refusal.value))


def test_a_wrong_bucket_is_named_and_not_created(bucket):
    assert "There is no such bucket" in failure("s3://mistyped/books")
    assert [found["Name"] for found in servers.client().list_buckets()["Buckets"]] == ["books"]


@pytest.mark.parametrize(
    ("variable", "cause"),
    [("AWS_SECRET_ACCESS_KEY", "The secret key is wrong"), ("AWS_ACCESS_KEY_ID", "The access key is unknown")],
)
def test_wrong_credentials_are_named_and_not_shown(seaweedfs, monkeypatch, variable, cause):
    servers.point_at(monkeypatch, seaweedfs)
    monkeypatch.setenv(variable, "hunter2")
    message = failure("s3://books")
    assert cause in message
    assert "hunter2" not in message
    assert servers.SECRET not in message


def test_missing_credentials(moto, monkeypatch):
    servers.point_at(monkeypatch, moto)
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    assert "no usable credentials" in failure("s3://books")


def test_a_wrong_endpoint_is_not_waited_for(monkeypatch, caplog):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        port = deaf.getsockname()[1]
        servers.point_at(monkeypatch, port)
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://me:hunter2@127.0.0.1:{port}")
        message = failure("s3://books")
    assert f"no answer from http://127.0.0.1:{port}. Check AWS_ENDPOINT_URL" in message
    assert "hunter2" not in message
    assert "trying for up to" not in caplog.text


class Relay(socketserver.BaseRequestHandler):
    """Passes bytes to the S3 server. While `allowance` is set, it hangs up after that many bytes of an answer."""

    def handle(self):
        with socket.create_connection(("127.0.0.1", self.server.upstream)) as upstream, suppress(OSError):
            threading.Thread(target=self.forward, args=[upstream], daemon=True).start()
            while data := upstream.recv(65536):
                if self.server.allowance is not None:
                    self.request.sendall(data[: self.server.allowance])
                    break
                self.request.sendall(data)

    def forward(self, upstream):
        with suppress(OSError):
            while data := self.request.recv(65536):
                upstream.sendall(data)


@pytest.fixture
def relay(moto, monkeypatch):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.upstream, server.allowance, server.daemon_threads = moto, None, True
        threading.Thread(target=server.serve_forever, daemon=True).start()
        servers.point_at(monkeypatch, server.server_address[1])
        yield server
        server.shutdown()


@pytest.mark.parametrize("allowance", [0, 2000], ids=["no answer", "half an answer"])
def test_an_outage_is_waited_out(relay, monkeypatch, caplog, allowance):
    monkeypatch.setattr(connection, "FIRST_CONTACT_SECONDS", 0)
    store, data = open_store("s3://books/outage"), bytes(range(256)) * 1000
    store.put("picture", data)
    relay.allowance = allowance
    threading.Timer(1, setattr, [relay, "allowance", None]).start()
    assert store.get("picture", len(data) + 1) == data
    assert "is not answering" in caplog.text


def test_a_long_outage_ends_with_a_clear_error(relay, monkeypatch):
    monkeypatch.setattr(connection, "OUTAGE_SECONDS", 0.5)
    open_store("s3://books").check()
    relay.allowance = 0
    assert "Run again when it is back" in failure("s3://books")


def test_a_link_opens_a_private_book(bucket, publish):
    publish(BookStore(open_store(bucket), 'Zoë\'s "day"'), {"book.pdf": b"%PDF"})
    address = link('Zoë\'s "day"', bucket)
    with urllib.request.urlopen(address) as answer:
        assert (answer.read(), answer.headers["Content-Type"]) == (b"%PDF", "application/pdf")
    assert servers.SECRET not in address
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(address.partition("?")[0])
