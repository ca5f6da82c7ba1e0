"""One S3 client per process, which waits out an outage and explains every other failure."""

import logging
import os
import random
import re
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

import boto3
import botocore.session
from botocore import exceptions as boto
from botocore.config import Config
from botocore.utils import parse_timestamp

from ..errors import StoreError

T = TypeVar("T")
log = logging.getLogger(__name__)

OUTAGE_SECONDS = 120.0
"""How long to wait for a server that has answered before."""
FIRST_CONTACT_SECONDS = 3.0
"""How long to wait for one that never has, which is most likely a wrong address."""
CONNECTIONS = 64
"""How many threads can share the client. With more, connections are closed after use and opened again."""

_NETWORK = (boto.ConnectionError, boto.HTTPClientError, boto.IncompleteReadError)
_PASSING = {"BadDigest", "ConditionalRequestConflict", "OperationAborted", "RequestTimeout"}
_CREDENTIALS = "Check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE, or the machine's role."
_REGION = "The bucket is in another region: set AWS_DEFAULT_REGION."
_ADVICE = {
    "NoSuchBucket": "There is no such bucket: create it, or check its name and AWS_ENDPOINT_URL.",
    "NoSuchKey": "Something deleted a stored file: render the book again.",
    "InvalidAccessKeyId": f"The access key is unknown. {_CREDENTIALS}",
    "SignatureDoesNotMatch": f"The secret key is wrong. {_CREDENTIALS}",
    "ExpiredToken": "The credentials have expired: renew them.",
    "RequestTimeTooSkewed": "This machine's clock is wrong: set it.",
    "AuthorizationHeaderMalformed": _REGION,
    "PermanentRedirect": _REGION,
}
_DENIED = f"{_CREDENTIALS} They need s3:ListBucket, s3:GetObject, s3:PutObject and s3:DeleteObject."


def status(error: boto.ClientError) -> int:
    return int(error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0))


def code(error: boto.ClientError) -> str:
    return str(error.response.get("Error", {}).get("Code") or status(error))


def _may_pass(error: Exception) -> bool:
    if isinstance(error, boto.ClientError):
        return status(error) in (429, 500, 502, 503, 504) or code(error) in _PASSING
    return isinstance(error, _NETWORK)


def _without_passwords(text: str) -> str:
    return re.sub(r"(?<=//)\S*@", "", text)


def _timestamp(text: str) -> datetime:
    """Read S3's two usual forms directly. botocore's general parser takes three quarters of a listing's CPU time."""
    with suppress(ValueError):
        if text.endswith("Z"):
            return datetime.fromisoformat(text)
        if text.endswith(" GMT"):
            return parsedate_to_datetime(text)
    parsed: datetime = parse_timestamp(text)
    return parsed


class Connection:
    def __init__(self) -> None:
        self._config = Config(
            signature_version="s3v4",
            connect_timeout=5,
            read_timeout=30,
            retries={"total_max_attempts": 1},  # `call` retries, since it also covers reading a body.
            max_pool_connections=CONNECTIONS,
            # Several compatible servers refuse boto3's own checksums. Uploads carry Content-MD5 instead.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        try:
            core = botocore.session.get_session()
            core.get_component("response_parser_factory").set_parser_defaults(timestamp_parser=_timestamp)
            self._session = boto3.Session(botocore_session=core)
            self.client: Any = self._session.client("s3", config=self._config)
        except (boto.BotoCoreError, ValueError) as error:
            cause = _without_passwords(str(error)).rstrip(".")
            raise StoreError(f"Cannot set up S3: {cause}. Check AWS_PROFILE and AWS_ENDPOINT_URL.") from None
        self._endpoint = _without_passwords(self.client.meta.endpoint_url)
        self._answered = False
        self._signers: dict[tuple[str, str], Any] = {}
        self._sent = threading.local()
        self.client.meta.events.register_first("before-send.s3.ListObjectsV2", self._note_listing)

    def call(self, doing: str, request: Callable[[Any], T]) -> T:
        """Run an idempotent request on the client. `doing` completes "Cannot ..." in the error."""
        started, pause = time.monotonic(), 0.0
        while True:
            try:
                result = request(self.client)
            except (boto.BotoCoreError, boto.ClientError) as error:
                patience = OUTAGE_SECONDS if self._answered else FIRST_CONTACT_SECONDS
                if not _may_pass(error) or time.monotonic() - started + pause > patience:
                    message = f"Cannot {doing}: {self._explain(error)}"
                    self._answered &= not _may_pass(error)  # The rest of a batch need not wait all over again.
                    # The original is dropped, because a server's own words may quote the key and the signature.
                    raise StoreError(message) from None
                if self._answered and not pause:
                    log.warning("S3 at %s is not answering; trying for up to %.0f s.", self._endpoint, patience)
                pause = min(2 * pause or 0.25, 4.0)
                time.sleep(pause * random.uniform(0.5, 1.0))
            else:
                self._answered = True
                return result

    def presign(self, doing: str, query: dict[str, str], seconds: int) -> str:
        """A URL for `get_object(**query)`.

        botocore follows a bucket to its region for requests, but presigns for the configured one. So this makes a
        request, and signs for the region and the kind of address that the server accepted.
        """

        def request(client: Any) -> str:
            client.list_objects_v2(Bucket=query["Bucket"], Prefix=query["Key"], MaxKeys=1)
            accepted = self._sent.listing
            scope = re.search(r"/([^/]+)/[^/]+/aws4_request", accepted.headers.get("Authorization", b"").decode())
            style = "path" if urlsplit(accepted.url).path.rstrip("/").endswith(f"/{query['Bucket']}") else "virtual"
            signer = self._signer(scope[1], style) if scope else client
            return str(signer.generate_presigned_url("get_object", query, ExpiresIn=seconds))

        return self.call(doing, request)

    def _note_listing(self, request: Any, **_: Any) -> None:
        self._sent.listing = request

    def _signer(self, region: str, style: str) -> Any:
        with _lock:  # A session is not thread-safe.
            if (region, style) not in self._signers:
                # Left to choose the style, botocore links to AWS's global host, which does not serve every region.
                config = self._config.merge(Config(s3={"addressing_style": style}))
                self._signers[region, style] = self._session.client("s3", region_name=region, config=config)
            return self._signers[region, style]

    def _explain(self, error: Exception) -> str:
        if isinstance(error, boto.ClientError):
            other = "Check AWS_ENDPOINT_URL, and that the server is healthy and has space."
            advice = _ADVICE.get(code(error), _DENIED if status(error) in (401, 403) else other)
            return f"{self._endpoint} answered {code(error)}. {advice}"
        if isinstance(error, boto.SSLError):
            return f"no trusted TLS connection to {self._endpoint}. Check http or https, and AWS_CA_BUNDLE."
        if isinstance(error, _NETWORK):
            advice = "Run again when it is back: what was stored is kept."
            return f"no answer from {self._endpoint}. {advice if self._answered else 'Check AWS_ENDPOINT_URL.'}"
        if isinstance(error, boto.ParamValidationError):
            return "that is not a valid bucket name."
        return f"no usable credentials ({type(error).__name__}). {_CREDENTIALS}"


_lock = threading.Lock()


@cache
def _connection(settings: frozenset[tuple[str, str]]) -> Connection:
    return Connection()


def connect() -> Connection:
    """The connection for the present AWS_* variables. It is shared, because a client is slow to make."""
    with _lock:
        return _connection(frozenset(item for item in os.environ.items() if item[0].startswith("AWS_")))
