"""The Python client behind the commands that adapters.js describes."""

import ctypes
import os
import ssl
import sys
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from time import monotonic, sleep

from hapax_id import Client, HapaxError
from hapax_id._refill import Refill


def generator_of(kind, name, site=""):
    if kind == "sequence":
        return client.sequence(name)
    return client.snowflake(name, fields={"site": int(site)} if site else None)


def issue(kind, name, count, site=""):
    return ",".join(str(generator_of(kind, name, site).next()) for _ in range(count))


def issue_in_threads(threads, kind, name, count, site=""):
    together = threading.Barrier(threads)

    def work(_):
        together.wait()
        return issue(kind, name, count, site)

    with ThreadPoolExecutor(threads) as pool:
        return " ".join(pool.map(work, range(threads)))


def fork_in_c():
    # CPython itself hangs in such a child if another thread was waiting for the GIL.
    for thread in threading.enumerate():
        if thread is not threading.current_thread():
            thread.join()
    return ctypes.PyDLL(None).fork()


def issue_in_child(fork, kind, name, count):
    reader, writer = os.pipe()
    child = fork()
    if child == 0:
        try:
            # Starting afresh is made slow, so that both threads notice the fork.
            threading.setprofile(lambda frame, *_: frame.f_code is Refill.__init__.__code__ and sleep(0.02))
            os.write(writer, issue_in_threads(2, kind, name, count).encode())
        finally:
            os._exit(0)
    os.close(writer)
    with os.fdopen(reader) as pipe:
        ids = pipe.read()
    os.waitpid(child, 0)
    return ids


def rate(call, seconds):
    began, calls = monotonic(), 0
    while monotonic() - began < seconds:
        for _ in range(1000):
            call()
        calls += 1000
    return str(round(calls / (monotonic() - began)))


def obey(command, name, count, word, last):
    global client
    if command == "open":
        tls = ssl.create_default_context(cafile=last) if last else None
        client = Client(name.split(","), token=word or None, timeout=count / 1000, tls=tls)
        return ""
    if command == "take":
        return ",".join(client.take(name, count, scope=word or None))
    if command == "rate":
        return rate(uuid.uuid4 if word == "peer" else generator_of(word, name).next, count / 1000)
    if command == "fork":
        return issue_in_child(fork_in_c if last == "C" else os.fork, word, name, count)
    return issue_in_threads(int(word), command, name, count, last)


for line in sys.stdin:
    command, name, count, word, last = line.rstrip("\n").split("\t")
    try:
        print(obey(command, name, int(count), word, last), flush=True)
    except HapaxError as error:
        print("!", error.code, str(error.retryable).lower(), error.message, flush=True)
