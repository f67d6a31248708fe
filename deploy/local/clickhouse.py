"""Runs ClickHouse from chDB's library, which has its command line but no executable.

usage: clickhouse.py LIBRARY DATA_FOLDER NATIVE_PORT HTTP_PORT

Unlike the server proper, this build aborts when a client resets its connection, as one that is
killed does. So the native port is a relay, which always ends a connection in good order.
"""

import contextlib
import ctypes
import os
import socket
import sys
import threading

HOST = "127.0.0.1"

# The listeners last as long as the query, so the query never ends.
QUERY = """SYSTEM START LISTEN TCP; SYSTEM START LISTEN HTTP;
SELECT sleepEachRow(1) FROM system.numbers SETTINGS max_block_size = 1 FORMAT Null"""


def pump(source: socket.socket, sink: socket.socket) -> None:
    """Reads source to its end, even if sink has gone: to close it unread would reset it."""
    buffer = memoryview(bytearray(1 << 18))
    with contextlib.suppress(OSError):
        while size := source.recv_into(buffer):
            with contextlib.suppress(OSError):
                sink.sendall(buffer[:size])
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)


def relay(client: socket.socket, port: int) -> None:
    with contextlib.suppress(OSError), client, socket.create_connection((HOST, port)) as server:
        for end in (client, server):
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        requests = threading.Thread(target=pump, args=(client, server), daemon=True)
        requests.start()
        pump(server, client)
        requests.join()


def accept(listener: socket.socket, port: int) -> None:
    while True:
        threading.Thread(target=relay, args=(listener.accept()[0], port), daemon=True).start()


def main(library: str, folder: str, native_port: str, http_port: str) -> None:
    with socket.create_server((HOST, 0)) as free:
        inner_port = free.getsockname()[1]
    listener = socket.create_server((HOST, int(native_port)))
    threading.Thread(target=accept, args=(listener, inner_port), daemon=True).start()

    flags = {"path": folder, "listen_host": HOST, "tcp_port": inner_port, "http_port": http_port, "query": QUERY}
    args = [b"clickhouse", *(os.fsencode(f"--{name}={value}") for name, value in flags.items())]
    ctypes.CDLL(library).chdb_query_cmdline(len(args), (ctypes.c_char_p * len(args))(*args))


if __name__ == "__main__":
    main(*sys.argv[1:])
