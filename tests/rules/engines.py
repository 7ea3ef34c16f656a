"""Run queries in DuckDB, PostgreSQL and Lucene. Each returns a boolean row per query."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from support import require_file, require_program, skip_or_fail


def query_duckdb(texts, conditions):
    try:
        import duckdb
    except ImportError:
        skip_or_fail("needs duckdb, from the extra named test")
    with duckdb.connect(config={"threads": 1}) as database:
        database.execute(
            "CREATE TABLE t AS SELECT unnest(range(?)) AS id, unnest(?::TEXT[]) AS text",
            [len(texts), texts],
        )
        id_lists = (database.execute(f"SELECT id FROM t WHERE {c}").fetchall() for c in conditions)
        return np.array([np.isin(np.arange(len(texts)), ids) for ids in id_lists])


@contextmanager
def start_postgresql():
    """Start a server on a Unix socket in a private directory, and yield `query_postgresql`."""
    if os.name != "posix":
        skip_or_fail("needs PostgreSQL on a Unix socket")
    initdb_paths = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    bin_directory = (
        Path(initdb_paths[-1] if initdb_paths else require_program("initdb", "postgresql"))
        .resolve()
        .parent
    )
    # The server does not run as root, and other users cannot access pytest's directories.
    user = "nobody" if os.geteuid() == 0 else None
    # Inherited variables such as PGHOSTADDR would direct psql to another server.
    environment = {"PGCLIENTENCODING": "UTF8"}
    with tempfile.TemporaryDirectory() as directory:
        if user:
            shutil.chown(directory, user)

        def run_program(program, *arguments, script=""):
            process = subprocess.run(
                [bin_directory / program, *arguments], input=script, capture_output=True,
                text=True, user=user, cwd=directory, env=environment,
            )  # fmt: skip
            assert process.returncode == 0, process.stderr
            return process.stdout

        def query_postgresql(texts, conditions):
            rows = "".join(
                f"{n}\t" + ("\\N" if text is None else text.encode().hex()) + "\n"
                for n, text in enumerate(texts)
            )
            script = (
                f"CREATE TEMP TABLE hex (id int, bytes text); COPY hex FROM STDIN;\n{rows}\\.\n"
                "CREATE TEMP TABLE t AS "
                "SELECT id, convert_from(decode(bytes, 'hex'), 'UTF8') AS text FROM hex;\n"
            )
            script += "".join(
                f"SELECT string_agg(id::text, ' ') FROM t WHERE {c};\n" for c in conditions
            )
            options = ("-XqAt", "-v", "ON_ERROR_STOP=1", "-h", directory, "-U", "test", "postgres")
            lines = run_program("psql", *options, script=script).splitlines()
            return np.array([np.isin(range(len(texts)), [*map(int, s.split())]) for s in lines])

        # In the C locale, PostgreSQL's character classes and case mapping cover only ASCII.
        run_program("initdb", "-D", "data", "-U", "test", "-E", "UTF8", "--locale=C", "--no-sync")
        settings = f"-c listen_addresses= -k {directory} -c fsync=off"
        run_program("pg_ctl", "-D", "data", "-l", "log", "-o", settings, "-w", "start")
        try:
            yield query_postgresql
        finally:
            run_program("pg_ctl", "-D", "data", "-m", "immediate", "-w", "stop")


def query_lucene(texts, queries, stop_words="keep"):
    directory = os.environ.get("WEKAFS_LUCENE8", "/usr/share/java")
    jars = [
        str(require_file(f"{directory}/lucene-{part}-8.7.0.jar", "liblucene8-java"))
        for part in ("core", "analyzers-common", "queryparser")
    ]
    java = require_program("java", "default-jdk-headless")
    with tempfile.TemporaryDirectory() as directory:
        files = [Path(directory, name) for name in ("texts", "queries")]
        for file, parts in zip(files, (texts, queries), strict=True):
            file.write_bytes("\0".join(part or "" for part in parts).encode())
        source = Path(__file__).with_name("LuceneMatches.java")
        command = [
            java,
            "-XX:TieredStopAtLevel=1",
            "-cp",
            os.pathsep.join(jars),
            source,
            *files,
            stop_words,
        ]
        lines = subprocess.check_output(command, text=True).split()
    assert lines[: len(queries)] == lines[len(queries) :], "the default operator matters"
    return np.array([list(line) for line in lines[: len(queries)]]) == "1"
