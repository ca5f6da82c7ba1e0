"""Links to a bucket in another region, and the client that threads share, against a mock of S3."""

import io
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
from botocore.awsrequest import AWSResponse
from botocore.utils import parse_timestamp
from urllib3 import HTTPResponse

from storygen.store import connection, open_store
from tests.store import servers

REGION = "eu-central-1"


def answer(url, authorization, region, body=b"<ListBucketResult/>"):
    """Refuse, as S3 does, whatever is signed for another region."""
    if f"/{region}/s3/aws4_request" in unquote(url) + authorization:
        return 200, body
    return 400, f"<Error><Code>AuthorizationHeaderMalformed</Code><Region>{region}</Region></Error>".encode()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self.server.clients.add(self.client_address)
        self.server.together.wait(60)
        status, body = answer(self.path, self.headers.get("Authorization", ""), self.server.region, self.server.body)
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Last-Modified", "Fri, 02 Jan 2026 03:04:05 GMT")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Server(ThreadingHTTPServer):
    request_queue_size = 128
    region, body = "us-east-1", b"<ListBucketResult/>"


@pytest.fixture
def server(monkeypatch):
    with Server(("127.0.0.1", 0), Handler) as server:
        server.clients, server.together = set(), threading.Barrier(1)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.point_at(monkeypatch, server.server_port)
        yield server
        server.shutdown()


@pytest.mark.parametrize("configured", [None, "us-west-2", REGION])
def test_a_link_to_a_compatible_server_is_signed_for_the_region_it_asks_for(server, monkeypatch, configured):
    server.region = REGION
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    if configured:
        monkeypatch.setenv("AWS_DEFAULT_REGION", configured)
    address = open_store("s3://books/out").link("pip/book.pdf")
    assert address.startswith(f"http://127.0.0.1:{server.server_port}/books/out/pip/book.pdf?")
    with urllib.request.urlopen(address) as opened:
        assert opened.status == 200


def test_links_to_aws_name_each_buckets_own_host_and_region(server, monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.delenv("AWS_DEFAULT_REGION")
    for name in ("HTTPS_PROXY", "https_proxy"):  # Even a request that `intercept` missed stays on this machine.
        monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("AWS_SDK_UA_APP_ID", "intercepted")  # Gives this test a connection of its own.
    buckets = {
        "in-frankfurt": (REGION, "in-frankfurt.s3.eu-central-1.amazonaws.com/a"),
        "in-cape-town": ("af-south-1", "in-cape-town.s3.af-south-1.amazonaws.com/a"),
        "with.dots": (REGION, "s3.eu-central-1.amazonaws.com/with.dots/a"),
        "in-virginia": ("us-east-1", "in-virginia.s3.amazonaws.com/a"),
    }

    def intercept(request, **_):
        [region] = [region for name, (region, _) in buckets.items() if name in request.url]
        status, body = answer(request.url, request.headers["Authorization"].decode(), region)
        return AWSResponse(request.url, status, {}, HTTPResponse(io.BytesIO(body), preload_content=False))

    connection.connect().client.meta.events.register("before-send.s3", intercept)
    for name, expected in buckets.items():
        link = urlsplit(open_store(f"s3://{name}").link("a"))
        assert (parse_qs(link.query)["X-Amz-Credential"][0].split("/")[2], link.netloc + link.path) == expected


def test_64_threads_keep_their_connections(server):
    server.together = threading.Barrier(64)
    store = open_store("s3://books")
    with ThreadPoolExecutor(64) as pool:
        for _ in range(2):
            assert list(pool.map(store.get, map(str, range(64)))) == [server.body] * 64
    assert len(server.clients) == 64


@pytest.mark.parametrize(
    "text",
    [
        "2026-01-02T03:04:05.678Z",
        "2026-01-02T03:04:05.123456789Z",
        "2026-01-02T04:04:05+01:00",
        "Fri, 02 Jan 2026 03:04:05 GMT",
        "2026-01-02 03:04:05 GMT",
        "1767323045",
    ],
)
def test_times_are_read_as_botocore_reads_them(server, text):
    entry = f"<Key>a</Key><Size>1</Size><LastModified>{text}</LastModified>"
    server.body = f"<ListBucketResult><Contents>{entry}</Contents></ListBucketResult>".encode()
    [listed] = connection.connect().client.list_objects_v2(Bucket="books")["Contents"]
    assert listed["LastModified"] == parse_timestamp(text)
