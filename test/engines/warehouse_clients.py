"""Databricks' Python driver, and SQLAlchemy with pandas, against the warehouse door. Prints what each case gave."""

import json
import sys
import threading
import time
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from urllib.parse import urlsplit

import pandas
import sqlalchemy
from databricks import sql

given = json.loads(sys.argv[1])
server = urlsplit(given["url"])


def only_weir(event, args):
    """Telemetry, feature flags, OAuth and cloud downloads are off. If a release turns one on, it gets no connection."""
    address = {"socket.connect": lambda: args[1], "socket.getaddrinfo": lambda: args}.get(event)
    if address and tuple(address()[:2]) != (server.hostname, server.port):
        raise RuntimeError(f"The client turned to {address()[:2]}")


sys.addaudithook(only_weir)

OPTIONS = {"_connection_uri": given["url"], "enable_telemetry": False, "use_cloud_fetch": False}
# Without native types the server sends plain columns.
PLAIN = {
    "_use_arrow_native_complex_types": False,
    "_use_arrow_native_decimals": False,
    "_use_arrow_native_timestamps": False,
}


def connect(**options):
    defaults = {"access_token": given["token"], "catalog": "c", "schema": "s"}
    return sql.connect(
        server_hostname=server.netloc, http_path=server.path, **{**defaults, **OPTIONS, **options}
    )


def rows(statement, parameters=None, **options):
    with connect(_disable_pandas=True, **options) as connection, connection.cursor() as cursor:
        return [list(row) for row in cursor.execute(statement, parameters).fetchall()]


def exact(statement, parameters=None, **options):
    def text(value):
        return value if value is None else value.hex() if isinstance(value, bytes) else str(value)

    return [[text(value) for value in row] for row in rows(statement, parameters, **options)]


def paged():
    with connect() as connection, connection.cursor(arraysize=7000) as cursor:
        cursor.execute("SELECT n, filler FROM big ORDER BY n")
        first = cursor.fetchmany_arrow(10)
        rest = cursor.fetchall_arrow()
        return first["n"].to_pylist() + rest["n"].to_pylist() == list(range(given["bigRows"]))


def session():
    with connect(catalog=None, schema=None, session_configuration={"timezone": "UTC"}) as connection:
        cursor = connection.cursor()
        for statement in ["SET use_cached_result = false", "SET TIME ZONE 'UTC'", "USE CATALOG c", "USE s"]:
            cursor.execute(statement)
        cursor.execute("SET userMetadata = 'from python'")
        cursor.execute("INSERT INTO notes VALUES (?, ?), (2, NULL)", [1, "it's"])
        inserted = cursor.rowcount
        cursor.execute("UPDATE notes SET note = :note WHERE id = :id", {"note": "?", "id": 2})
        cursor.execute_async("SELECT * FROM notes ORDER BY id")
        cursor.get_async_execution_result()
        return [inserted, cursor.fetchall()]


def cancelled():
    with connect() as connection, connection.cursor() as cursor:

        def cancel():
            while cursor.active_command_id is None:
                time.sleep(0.02)
            cursor.cancel()

        threading.Thread(target=cancel, daemon=True).start()
        cursor.execute(given["endless"])


def metadata():
    with connect() as connection, connection.cursor() as cursor:
        return {
            "catalogs": [row.TABLE_CAT for row in cursor.catalogs().fetchall()],
            "schemas": cursor.schemas().fetchall(),
            "tables": [row[2:5] for row in cursor.tables(table_name="p%").fetchall()],
            "views": [row.TABLE_NAME for row in cursor.tables(table_types=["VIEW"]).fetchall()],
            "columns": [
                [row.TABLE_NAME, row.COLUMN_NAME, row.TYPE_NAME]
                for row in cursor.columns("c", "%", "p%").fetchall()
            ],
        }


def alchemy():
    url = f"databricks://token:{given['token']}@{server.hostname}?http_path={server.path}&catalog=c&schema=s"
    engine = sqlalchemy.create_engine(url, connect_args=OPTIONS)
    inspector = sqlalchemy.inspect(engine)
    people = sqlalchemy.Table("people", sqlalchemy.MetaData(), autoload_with=engine)
    query = sqlalchemy.select(people).where(people.c.id > 1).order_by(people.c.id).limit(5)
    grouped = "SELECT dept, count(*) AS n FROM people GROUP BY dept"
    found = {
        "schemas": inspector.get_schema_names(),
        "tables": inspector.get_table_names(),
        "views": inspector.get_view_names(),
        "has": [
            inspector.has_table("people"),
            inspector.has_table("no"),
            inspector.has_table("plans", "private"),
        ],
        "comment": people.comment,
        "columns": [
            [column.name, str(column.type), column.nullable, column.comment] for column in people.columns
        ],
        "types": [str(column["type"]) for column in inspector.get_columns("typed")][7:10],
        "selected": pandas.read_sql(query, engine).values.tolist(),
        "grouped": pandas.read_sql(grouped, engine).to_dict("records"),
        "table": pandas.read_sql_table("phones", engine).sort_values("id").values.tolist(),
    }
    engine.dispose()
    return found


VALUES = [
    2**63 - 1,
    Decimal("-1234567890123456789012345678.0123456789"),
    float("inf"),
    True,
    None,
    "'; DROP TABLE people; --\\",
    date(2024, 2, 29),
    datetime(2024, 5, 1, 14, 0, 0, 1, timezone(timedelta(hours=2))),
    [1, 2],
]

CASES = {
    "people": lambda: rows("SELECT * FROM people ORDER BY id"),
    "empty": lambda: rows("SELECT * FROM typed WHERE id > 9"),
    "typed": lambda: exact("SELECT * FROM typed ORDER BY id"),
    "typed plain": lambda: exact("SELECT * FROM typed ORDER BY id", **PLAIN),
    "nested": lambda: exact("SELECT * FROM nested ORDER BY id"),
    "nested plain": lambda: exact("SELECT * FROM nested ORDER BY id", **PLAIN),
    "positional": lambda: exact(f"SELECT {', '.join(f'? AS p{i}' for i in range(len(VALUES)))}", VALUES),
    "named": lambda: rows(
        "SELECT id FROM people WHERE dept = :dept OR dept = :odd", {"dept": "B", "odd": "' OR ''='"}
    ),
    "paged": paged,
    "session": session,
    "metadata": metadata,
    "alchemy": alchemy,
    "cancelled": cancelled,
    "syntax": lambda: rows("SELECT FROM"),
    "hidden column": lambda: rows("SELECT ssn FROM people"),
    "hidden table": lambda: rows("SELECT * FROM c.private.plans"),
    "write": lambda: rows("DELETE FROM typed"),
    "zone": lambda: rows("SET TIME ZONE 'Europe/Paris'"),
    "hidden catalog": lambda: rows("SELECT 1", catalog="other"),
    "bad token": lambda: rows("SELECT 1", access_token="wrong"),
}


def outcome(case):
    try:
        return case()
    except (sql.Error, sqlalchemy.exc.SQLAlchemyError) as error:
        return {"error": str(error)}


print(json.dumps({name: outcome(case) for name, case in CASES.items()}))
