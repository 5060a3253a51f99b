"""Checks that Spark can start, before PySpark is imported."""

import os
import shutil
import warnings
from importlib.util import find_spec

from savflow.core.diagnostics import failure


def require_spark() -> None:
    if not find_spec("pyspark"):
        help = "install savflow with its `spark` extra, or leave out `--engine spark`"
        raise failure("spark-unavailable", "`--engine spark` needs PySpark, which is not installed", help)
    home = os.environ.get("JAVA_HOME")
    has_java = shutil.which("java", path=os.path.join(home, "bin") if home else None)
    if not has_java and not os.environ.get("SPARK_REMOTE"):
        help = "install Java 17 or later and set JAVA_HOME, or set SPARK_REMOTE to a Spark Connect server"
        raise failure("spark-unavailable", "`--engine spark` needs Java, which was not found", help)
    # They are about how we call PySpark, so the user can do nothing about them.
    warnings.filterwarnings("ignore", module="pyspark")
