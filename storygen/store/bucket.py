"""A store in an S3 bucket, on AWS or any compatible server."""

import base64
import hashlib
import mimetypes
from typing import Any
from urllib.parse import quote

from botocore.exceptions import ClientError

from .base import Entry, Store, checked, sha256
from .connection import code, connect, status

LINK_SECONDS = 7 * 24 * 3600
"""The longest that S3 allows."""


def _headers(key: str, digest: str) -> dict[str, Any]:
    return {"ContentType": mimetypes.guess_type(key)[0] or "application/octet-stream", "Metadata": {"sha256": digest}}


def _tag(answer: dict[str, Any]) -> str:
    return str(answer.get("ETag", "")).strip('"')


class BucketStore(Store):
    def __init__(self, bucket: str, prefix: str) -> None:
        self.url = f"s3://{bucket}/{prefix}".rstrip("/")
        self._bucket = bucket
        self._prefix = f"{prefix}/" if prefix else ""
        self._connection = connect()

    def _object(self, key: str) -> dict[str, str]:
        return {"Bucket": self._bucket, "Key": self._prefix + checked(key)}

    def _upload(self, key: str, data: bytes) -> dict[str, Any]:
        md5 = base64.b64encode(hashlib.md5(data, usedforsecurity=False).digest()).decode()
        return {**self._object(key), **_headers(key, sha256(data)), "Body": data, "ContentMD5": md5}

    def put(self, key: str, data: bytes) -> str:
        upload = self._upload(key, data)
        return _tag(self._connection.call(f"write to {self.url}", lambda client: client.put_object(**upload)))

    def create(self, key: str, data: bytes) -> bool:
        def request(client: Any) -> bool:
            try:
                client.put_object(**self._upload(key, data), IfNoneMatch="*")
            except ClientError as error:
                if status(error) == 501:  # The server has no conditional writes.
                    client.put_object(**self._upload(key, data))
                elif status(error) == 412:
                    return False
                else:
                    raise
            return True

        # Looking first leaves only a brief race on servers that ignore or refuse the condition.
        return self.get(key) is None and self._connection.call(f"write to {self.url}", request)

    def copy(self, source: str, key: str, digest: str) -> str | None:
        copy = {**self._object(key), **_headers(key, digest), "CopySource": self._object(source)}

        def request(client: Any) -> str | None:
            try:
                return _tag(client.copy_object(**copy, MetadataDirective="REPLACE")["CopyObjectResult"])
            except ClientError as error:
                if code(error) in ("NoSuchKey", "InvalidArgument"):  # SeaweedFS calls a missing source invalid.
                    return None
                raise

        return self._connection.call(f"write {self.locate(key)}", request)

    def get(self, key: str, limit: int = -1) -> bytes | None:
        def request(client: Any) -> bytes | None:
            try:
                answer = client.get_object(**self._object(key))
            except ClientError as error:
                if code(error) == "NoSuchKey":
                    return None
                raise
            try:
                # Only a read to the end notices a body that was cut short.
                return bytes(answer["Body"].read(limit if 0 <= limit < answer["ContentLength"] else None))
            finally:
                answer["Body"].close()

        return self._connection.call(f"read {self.locate(key)}", request)

    def digest(self, key: str) -> str | None:
        def request(client: Any) -> str | None:
            try:
                metadata = client.head_object(**self._object(key))["Metadata"]
            except ClientError as error:
                if status(error) == 404:
                    return None
                raise
            return next((value for name, value in metadata.items() if name.lower() == "sha256"), None)

        return self._connection.call(f"read {self.locate(key)}", request)

    def _listing(self, folder: str, **options: str) -> dict[str, Any]:
        prefix = self._prefix + (f"{checked(folder)}/" if folder else "")

        def request(client: Any) -> dict[str, Any]:
            found = {}
            for page in client.get_paginator("list_objects_v2").paginate(Bucket=self._bucket, Prefix=prefix, **options):
                for item in page.get("Contents", []) + page.get("CommonPrefixes", []):
                    found[(item.get("Key") or item["Prefix"]).removeprefix(prefix)] = item
            return found

        return self._connection.call(f"list {self.url}", request)

    def list(self, folder: str) -> dict[str, Entry]:
        return {
            path: Entry(item["Size"], item["LastModified"].timestamp(), _tag(item))
            for path, item in self._listing(folder).items()
            if path and not path.endswith("/")  # Consoles make empty objects that stand for folders.
        }

    def children(self, folder: str = "") -> dict[str, str]:
        return {name: _tag(item) for name, item in self._listing(folder, Delimiter="/").items() if name}

    def tidy(self, folder: str, before: float) -> None:
        """A bucket has no folders, and keeps nothing of an upload that was cut short."""

    def delete(self, key: str) -> None:
        target = self._object(key)
        self._connection.call(f"delete from {self.url}", lambda client: client.delete_object(**target))

    def link(self, key: str) -> str:
        saved_as = quote(key.replace("/", "-"), safe="")
        query = {**self._object(key), "ResponseContentDisposition": f"inline; filename*=UTF-8''{saved_as}"}
        return self._connection.presign(f"link to {self.locate(key)}", query, LINK_SECONDS)

    def locate(self, key: str) -> str:
        return f"{self.url}/{key}"
