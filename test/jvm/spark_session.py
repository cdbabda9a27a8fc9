"""One Spark session. Each line of input is a request in JSON, and gets a line with its answer or its error."""

import json
import os
import sys
from decimal import Decimal

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import Row, SparkSession

replies = os.fdopen(3, "w")
builder = SparkSession.builder
for key, value in json.loads(sys.argv[1]).items():
    builder = builder.config(key, value)
spark = builder.getOrCreate()
spark.sparkContext.setLogLevel("OFF")


def exact(value):
    """Numbers as text, since JSON's parsers round them."""
    if isinstance(value, Row):
        return exact(value.asDict())
    if isinstance(value, dict):
        return {key: exact(each) for key, each in value.items()}
    if isinstance(value, list):
        return [exact(each) for each in value]
    if isinstance(value, Decimal):
        return format(value, "f")
    return json.dumps(value) if type(value) in (int, float) else value


def rows(statement):
    return [row.asDict(recursive=True) for row in spark.sql(statement).collect()]


def result(query):
    frame = spark.sql(query)
    return {
        "columns": frame.columns,
        "types": [field.dataType.simpleString() for field in frame.schema],
        "rows": [[exact(value) for value in row] for row in frame.collect()],
    }


def run(code):
    names = {"spark": spark}
    exec(code, names)  # noqa: S102
    return [row.asDict(recursive=True) for row in names["frame"].collect()]


def load(name, path):
    spark.read.format("delta").load(path).coalesce(1).localCheckpoint().createTempView(name)


for line in sys.stdin:
    action, *arguments = json.loads(line)
    try:
        reply = {"answer": {"rows": rows, "result": result, "run": run, "load": load}[action](*arguments)}
    except (PySparkException, Py4JError) as error:
        reply = {"error": str(error)[:2000]}
    print(json.dumps(reply, default=str), file=replies, flush=True)
spark.stop()
