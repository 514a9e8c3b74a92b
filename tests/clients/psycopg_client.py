"""Uses the database at a URL through psycopg 3, and prints what it sees."""

import datetime as dt
import sys
from decimal import Decimal
from typing import Any

import psycopg
from psycopg.types import TypeInfo
from psycopg.types.json import Jsonb

Connection = psycopg.Connection[tuple[Any, ...]]

CREATE = """
CREATE TABLE readings (
  id bigint PRIMARY KEY, sensor varchar(20) NOT NULL, value numeric(8, 2), ratio float8, valid boolean,
  taken timestamptz, day date, span interval, raw bytea, tags text[], extra jsonb)
"""


def reading(n: int) -> tuple[object, ...]:
    taken = dt.datetime(2024, 2, 29, 12, n, 0, 250, tzinfo=dt.UTC)
    return (
        n,
        f"it's é{n % 2}",
        Decimal("1.25") * n,
        n / 4,
        n % 2 == 0,
        taken,
        taken.date(),
        dt.timedelta(days=n, seconds=1),
        bytes([0, n, 255]),
        ["a,b", None, str(n)],
        Jsonb({"n": [n, None]}),
    )


def write(conn: Connection) -> None:
    conn.execute(CREATE)
    cursor = conn.cursor()
    cursor.executemany(f"INSERT INTO readings VALUES ({', '.join(['%s'] * 11)})", map(reading, range(1, 4)))
    print("inserted", cursor.rowcount)
    cursor.execute(f"INSERT INTO readings VALUES ({', '.join(['%b'] * 11)})", reading(4))
    with cursor.copy("COPY readings FROM STDIN") as copy:
        copy.write_row(reading(5))
        copy.write_row((6, "empty", *[None] * 9))
    with conn.transaction():
        print(conn.execute("UPDATE readings SET value = value + %s WHERE id = %s RETURNING value", (1, 2)).fetchall())
        with conn.transaction(force_rollback=True):
            print("deleted", conn.execute("DELETE FROM readings WHERE id > %s", (1,)).rowcount)
    try:
        conn.execute("INSERT INTO readings (id) VALUES (%s)", (7,))
    except psycopg.errors.NotNullViolation as error:
        print("refused", error.sqlstate)
    conn.execute("CREATE MATERIALIZED VIEW totals AS SELECT sensor, sum(value) AS total FROM readings GROUP BY sensor")


def read(conn: Connection) -> None:
    for binary in (False, True):
        for row in conn.execute(
            "SELECT * FROM readings WHERE id = ANY (%s) ORDER BY id", ([2, 4, 5, 6],), binary=binary
        ):
            print(row)
    for least in (Decimal(0), Decimal(10)):
        print(conn.execute("SELECT * FROM totals WHERE total > %s ORDER BY 1", (least,), prepare=True).fetchall())
    with conn.transaction(), conn.cursor("on_the_server") as cursor:
        cursor.execute("SELECT id FROM readings WHERE id <> %s ORDER BY id", (3,))
        print(cursor.fetchmany(2), cursor.fetchall())
    with conn.pipeline():
        cursors = [conn.execute("SELECT count(*) FROM readings WHERE id > %s", (n,)) for n in range(3)]
    print([cursor.fetchone() for cursor in cursors])


def introspect(conn: Connection) -> None:
    for name in ("numeric", "timestamptz", "no_such_type"):
        print(TypeInfo.fetch(conn, name))
    columns = """
        SELECT column_name, data_type, is_nullable, character_maximum_length, numeric_precision, numeric_scale
        FROM information_schema.columns WHERE table_schema = current_schema() AND table_name = %s
        ORDER BY ordinal_position"""
    for row in conn.execute(columns, ("readings",)):
        print(row)
    print(conn.execute("SELECT relkind, relnatts FROM pg_class WHERE oid = %s::regclass", ("totals",)).fetchall())
    print(conn.execute("SELECT set_config('TimeZone', %s, false)", ("Asia/Tokyo",)).fetchall(), conn.info.timezone)
    print(conn.execute("SELECT current_setting(%s)", ("timezone",)).fetchall())
    print(conn.execute("SELECT pg_backend_pid() = %s", (conn.info.backend_pid,)).fetchall())


def main(url: str) -> None:
    with psycopg.connect(url, autocommit=True) as conn:
        write(conn)
        read(conn)
        introspect(conn)


if __name__ == "__main__":
    main(sys.argv[1])
