"""The Cloze server under simulated participants on loopback: its latency, and what survives hard kills.

Usage: python benchmarks/cloze_server.py [PARTICIPANTS]
"""

import asyncio
import html
import json
import os
import random
import re
import resource
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from common import print_table

import readgaze

PAUSE = 2  # seconds between a participant's answers
SECONDS = 120
ARRIVAL = 10  # seconds within which all join
KILLS = 20


class Server:
    def __init__(self, folder: Path) -> None:
        self.folder, self.port = folder, 0

    async def start(self) -> None:
        arguments = ["-m", "readgaze", "cloze", "serve", str(self.folder), "--port", str(self.port)]
        self.process = await asyncio.create_subprocess_exec(sys.executable, *arguments, stdout=asyncio.subprocess.PIPE)
        said = await self.process.stdout.readuntil(b"Ctrl+C")
        self.port = int(re.search(rb"127\.0\.0\.1:(\d+)", said)[1])

    async def kill(self) -> None:
        self.process.kill()
        await self.process.wait()


class Participant:
    """Bare HTTP on one connection, since a client library would take more of the two cores than the server."""

    def __init__(self, server: Server, log: Log) -> None:
        self.server, self.log, self.cookie, self.connection = server, log, "", None
        self.query = ""  # holds the visit id after the first redirect

    async def send(self, path: str, body: str | None = None) -> str:
        """Tries again when the connection is lost, as the page does."""
        method = "GET" if body is None else "POST"
        head = f"{method} {path}{self.query} HTTP/1.1\r\nHost: localhost\r\nCookie: {self.cookie}\r\n"
        request = f"{head}Content-Length: {len(body or '')}\r\n\r\n{body or ''}".encode()
        while True:
            try:
                return await self._exchange(path, request)
            except OSError, asyncio.IncompleteReadError:
                self.log.errors["connection"] += 1
                self.connection = None
                await asyncio.sleep(random.uniform(0.25, 1))

    async def _exchange(self, path: str, request: bytes) -> str:
        start = time.perf_counter()
        self.connection = self.connection or await asyncio.open_connection("127.0.0.1", self.server.port)
        reader, writer = self.connection
        writer.write(request)
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        content = await reader.readexactly(int(re.search(r"content-length: (\d+)", head)[1]))
        self.log.seconds.append((path, time.perf_counter() - start))
        if head[9:12] not in ("200", "303"):
            raise RuntimeError(head)
        if cookie := re.search(r"set-cookie: ([^;]+)", head):
            self.cookie = cookie[1]
        if location := re.search(r"location: \./(\S+)", head):
            self.query = location[1]
        return content.decode()

    async def take_part(self) -> None:
        await asyncio.sleep(random.uniform(0, ARRIVAL))
        await self.send("/")
        for fields in ("name=Simulated&_agree=on", "age=20&email=none"):
            hidden_fields = re.findall('type="hidden" name="(.*?)" value="(.*?)"', await self.send("/"))
            await asyncio.sleep(PAUSE)
            await self.send("/", f"{urlencode(hidden_fields)}&{fields}")
        while found := re.search("data-position='(.*?)'", await self.send("/")):
            at = json.loads(html.unescape(found[1]))
            due = time.perf_counter()
            while at["word"]:
                due = max(due + PAUSE, time.perf_counter())
                await asyncio.sleep(due - time.perf_counter())
                keys = {name: at[name] for name in ("participant", "place", "word")}
                response = f"r{random.getrandbits(32)}"
                answer = keys | {"response": response, "start_ms": 1200, "typing_ms": 800}
                at = json.loads(await self.send("/answer", json.dumps(answer)))
                self.log.acknowledged.append((*keys.values(), response))


class Log:
    def __init__(self) -> None:
        self.seconds, self.acknowledged, self.errors = [], [], Counter()


async def run(folder: Path, participants: int, kills: int) -> Log:
    genres = ["news"] * 20 + ["science"] * 20 + ["story"] * 10
    rows = "".join(f"{n},{' '.join([f'word{n}'] * random.randint(36, 70))},{genre}\n" for n, genre in enumerate(genres))
    folder.with_suffix(".csv").write_text("text,content,genre\n" + rows)
    server, log = Server(readgaze.cloze_init(folder.with_suffix(".csv"), language="en", output=folder)), Log()
    await server.start()
    tasks = [asyncio.create_task(Participant(server, log).take_part()) for _ in range(participants)]
    await asyncio.sleep(ARRIVAL if kills else SECONDS)
    for _ in range(kills):
        await asyncio.sleep(random.uniform(2, 5))
        await server.kill()
        await server.start()
    log.errors["status"] = sum(task.done() and task.exception() is not None for task in tasks)
    for task in tasks:
        task.cancel()
    await server.kill()
    return log


def stored(folder: Path, log: Log) -> list[str]:
    table = readgaze.cloze_export(folder).select("Participant_ID", "Paragraph_Order", "Word_Number", "Response")
    found = Counter(table.rows())
    times = Counter(found[answer] for answer in log.acknowledged if answer[1])  # the practice is not exported
    return [f"{number:,}" for number in (times.total(), times[1], times[0], table.height - table[:, :3].n_unique())]


def main() -> None:
    random.seed(0)
    participants = int(sys.argv[1]) if sys.argv[1:] else 1_000
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    print(f"{participants:,} simulated participants, {os.cpu_count()} cores\n")
    with tempfile.TemporaryDirectory(dir=".") as scratch:  # the system's folder may be in memory
        log = asyncio.run(run(Path(scratch, "steady"), participants, 0))
        rows = []
        for name, path in (("answers", "/answer"), ("pages and forms", "/")):
            ms = 1000 * np.array([seconds for own, seconds in log.seconds if own == path])
            rows.append([name, f"{len(ms):,}", *(f"{np.percentile(ms, q):.1f}" for q in (50, 95, 99, 100))])
        print_table(["requests", "number", "median, ms", "95%", "99%", "longest"], rows)
        print(f"Errors: {log.errors.total()}\n")
        log = asyncio.run(run(Path(scratch, "killed"), participants, KILLS))
        header = ["kills", "error replies", "acknowledged", "stored once", "lost", "stored twice"]
        print_table(header, [[str(KILLS), str(log.errors["status"]), *stored(Path(scratch, "killed"), log)]])


main()
