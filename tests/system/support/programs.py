"""Real programs, from the JDK and from Debian's packages. The servers listen on loopback only."""

import contextlib
import http.client
import re
import shutil
import subprocess
import threading
from pathlib import Path
from typing import Iterator, Optional, Sequence

from .binary import ROOT, wait_for
from .jdks import Jdk
from .patient import _prepare_child

TOMCAT = Path("/usr/share/tomcat10")
H2 = Path("/usr/share/java/h2.jar")

_SERVER_XML = """<Server port="-1"><Service name="Catalina">
  <Connector address="127.0.0.1" port="0" compression="force"/>
  <Engine name="Catalina" defaultHost="localhost"><Host name="localhost" appBase="webapps"/></Engine>
</Service></Server>"""
_PAGE = """<%@ page import="java.util.*" %><% Map<String, Integer> rows = new TreeMap<>();
for (int i = 0; i < 300; i++) rows.merge(UUID.randomUUID().toString().substring(0, 3), i, Integer::sum);
session.setMaxInactiveInterval(1);
for (Map.Entry<String, Integer> row : rows.entrySet()) { %><p><%= row %> ${param.n}</p><% } %>"""
_SQL = """DROP TABLE IF EXISTS orders;
CREATE TABLE orders(id INT PRIMARY KEY, customer INT, note VARCHAR, total DECIMAL(10, 2));
CREATE INDEX ON orders(customer);
INSERT INTO orders SELECT x, MOD(x * 7919, 1000), 'order ' || x, x / 7.0 FROM SYSTEM_RANGE(1, 20000);
UPDATE orders SET total = total * 1.1 WHERE note LIKE '%7%';
SELECT a.customer, SUM(b.total) FROM orders a JOIN orders b ON a.customer = b.customer GROUP BY a.customer;
"""


class Program:
    """Starts at once, in `folder`. Use it in a `with`, which ends it."""

    def __init__(self, folder: Path, *command: object) -> None:
        self.folder = folder
        self.log = folder / f"{type(self).__name__}.log"
        with self.log.open("wb") as log:
            self.process = subprocess.Popen([str(word) for word in command], cwd=folder, stdin=subprocess.DEVNULL,
                                            stdout=log, stderr=subprocess.STDOUT, preexec_fn=_prepare_child)
        self.pid = self.process.pid

    def __enter__(self) -> "Program":
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.kill()
        self.process.wait()

    def port(self, pattern: str) -> int:
        def logged() -> Optional[re.Match[str]]:
            assert self.process.poll() is None, self.log.read_text()
            return re.search(pattern, self.log.read_text())

        return int(wait_for(logged, "the server to listen")[1])

    @contextlib.contextmanager
    def loaded(self) -> Iterator[None]:
        yield


class Javac(Program):
    """Compiles many copies of the patients, which is its load."""

    def __init__(self, jdk: Jdk, flags: Sequence[str], folder: Path) -> None:
        sources = [(path.name, path.read_bytes()) for path in sorted((ROOT / "tests/patients").glob("*.java"))]
        listing = []
        for copy in range(400):
            (folder / f"p{copy}").mkdir()
            for name, text in sources:
                if name in ("Busy.java", "Crowd.java", "DeoptStorm.java", "LoaderLeak.java", "InitWaits.java"):
                    (folder / f"p{copy}" / name).write_bytes(f"package p{copy};".encode() + text)
                    listing.append(f"p{copy}/{name}")
        (folder / "sources").write_text("\n".join(listing))
        super().__init__(folder, jdk.tool("javac"), *(f"-J{flag}" for flag in flags), "-encoding", "UTF-8", "@sources")


class Tomcat(Program):
    def __init__(self, jdk: Jdk, flags: Sequence[str], folder: Path) -> None:
        for name in ("conf", "temp", "webapps/ROOT"):
            (folder / name).mkdir(parents=True)
        shutil.copy(TOMCAT / "skel/conf/web.xml", folder / "conf")
        (folder / "conf/server.xml").write_text(_SERVER_XML)
        for page in range(20):
            (folder / f"webapps/ROOT/{page}.jsp").write_text(_PAGE)
        super().__init__(folder, jdk.tool("java"), *flags, f"-Dcatalina.home={TOMCAT}", f"-Dcatalina.base={folder}",
                         "-cp", f"{TOMCAT}/bin/bootstrap.jar:{TOMCAT}/bin/tomcat-juli.jar",
                         "org.apache.catalina.startup.Bootstrap", "start")

    @contextlib.contextmanager
    def loaded(self) -> Iterator[None]:
        port = self.port(r"Starting ProtocolHandler .*auto-1-(\d+)")
        done = threading.Event()
        statuses: list[int] = []

        def browse() -> None:
            with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
                while not done.is_set():
                    connection.request("GET", f"/{len(statuses) % 20}.jsp?n=1", headers={"Accept-Encoding": "gzip"})
                    response = connection.getresponse()
                    response.read()
                    statuses.append(response.status)

        clients = [threading.Thread(target=browse) for _ in range(4)]
        for client in clients:
            client.start()
        try:
            yield
            wait_for(lambda: statuses, "a page")
        finally:
            done.set()
            for client in clients:
                client.join()
        assert set(statuses) == {200}


class Database(Program):
    """The H2 server."""

    def __init__(self, jdk: Jdk, flags: Sequence[str], folder: Path) -> None:
        self.java = jdk.tool("java")
        super().__init__(folder, self.java, *flags, "-Dh2.bindAddress=127.0.0.1", "-cp", H2, "org.h2.tools.Server",
                         "-tcp", "-tcpPort", 0, "-ifNotExists", "-baseDir", folder)

    @contextlib.contextmanager
    def loaded(self) -> Iterator[None]:
        url = f"jdbc:h2:tcp://127.0.0.1:{self.port(r'running at tcp://.*:([0-9]+) ')}/shop"
        (self.folder / "load.sql").write_text(_SQL * 2000)
        with Program(self.folder, self.java, "-Xint", "-XX:-UsePerfData", "-cp", H2, "org.h2.tools.RunScript", "-url", url,
                     "-script", "load.sql", "-showResults") as client:
            wait_for(lambda: "CREATE INDEX" in client.log.read_text() or client.process.poll(), "the first statements")
            yield
            assert client.process.poll() is None, client.log.read_text()[-2000:]
