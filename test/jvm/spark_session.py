"""One Spark session. Each line of input is a statement in JSON, and gets a line with its rows or its error."""

import json
import os
import sys

from py4j.protocol import Py4JError
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

replies = os.fdopen(3, "w")
builder = SparkSession.builder
for key, value in json.loads(sys.argv[1]).items():
    builder = builder.config(key, value)
spark = builder.getOrCreate()
spark.sparkContext.setLogLevel("OFF")

for line in sys.stdin:
    try:
        reply = {"rows": [row.asDict(recursive=True) for row in spark.sql(json.loads(line)).collect()]}
    except (PySparkException, Py4JError) as error:
        reply = {"error": str(error)[:2000]}
    print(json.dumps(reply, default=str), file=replies, flush=True)
spark.stop()
