"""A loopback relay that counts the requests to an S3 server, and delays each."""

import asyncio
import re
import threading
from contextlib import suppress

_REQUEST = re.compile(rb"(?:GET|PUT|HEAD|POST|DELETE) /\S* HTTP/1\.1\r\n")


class Relay:
    """Its thread ends with the process."""

    def __init__(self, server_port: int, delay: float) -> None:
        self.requests, self._server_port, self._delay = 0, server_port, delay
        loop = asyncio.new_event_loop()
        self.port = (
            loop.run_until_complete(asyncio.start_server(self._serve, "127.0.0.1", 0)).sockets[0].getsockname()[1]
        )
        threading.Thread(target=loop.run_forever, daemon=True).start()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        answers, server = await asyncio.open_connection("127.0.0.1", self._server_port)
        await asyncio.gather(self._pass(reader, server, counting=True), self._pass(answers, writer, counting=False))

    async def _pass(self, source: asyncio.StreamReader, sink: asyncio.StreamWriter, *, counting: bool) -> None:
        with suppress(ConnectionError):
            while data := await source.read(2**20):
                if counting and _REQUEST.match(data):  # A client sends a request only after the last answer.
                    self.requests += 1
                    await asyncio.sleep(self._delay)
                sink.write(data)
                await sink.drain()
        sink.close()
