import math
import random

import pytest

from savflow.core.columns import NUMBER
from savflow.engine.database import Database
from savflow.engine.writing.printing import printed
from savflow.steps.support.query import Field


@pytest.mark.parametrize("rows", [1, 10**6])
def test_a_number_prints_at_15_significant_digits_however_near_it_lies_to_a_short_one(tmp_path, rows):
    chance = random.Random(0)
    numbers = [0.0, 5e-324, 1e-5, 1e300, math.inf]
    for digits in range(1, 17):
        for whole in (10**digits, 10**digits - 1, *(chance.randrange(10**digits) for _ in range(20))):
            for short in (whole / 10**places for places in range(4)):
                numbers += [short + steps * math.ulp(short) for steps in range(-6, 7)]
    numbers += [-number for number in numbers]
    (tmp_path / "numbers.csv").write_text("\n".join(map(repr, numbers)))
    connection = Database(tmp_path).connection
    text = printed(Field("x", NUMBER, "x"), rows=rows)
    select = f"SELECT {text} FROM read_csv(?, header = false, columns = {{x: DOUBLE}})"
    texts = connection.execute(select, [str(tmp_path / "numbers.csv")]).fetchall()
    assert [text for (text,) in texts] == [f"{number or 0:.15g}" for number in numbers]
