"""Whether a long file may have a total somewhere, going by the cells that its rows lack."""

import math
from collections import Counter
from pathlib import Path

from savflow.engine.database import Database, path_literal, read_parquet
from savflow.engine.reading.reports import words
from savflow.engine.reading.reports.cells import kind_of

_FIRST_ROWS = 200
_ODDEST_ROWS = 200
_BY_CHANCE = 0.01  # fewer rows than this would have the same gaps, if blanks fell at random


def has_odd_gaps(database: Database, part: Path, count: int) -> bool:
    """Parquet's own counts of nulls spare most files any scan. `part` has `count` rows."""
    counts = f"SELECT path_in_schema, sum(stats_null_count) FROM parquet_metadata({path_literal(part)})"
    nulls = dict(database.fetch(f"{counts} GROUP BY column_id, path_in_schema ORDER BY column_id"))
    if not any(nulls.values()):
        return False
    select = f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM {read_parquet(part)}"
    first = zip(*database.fetch(f"{select} LIMIT {_FIRST_ROWS}"), strict=True)
    # What the first rows all have, other than amounts. A number in the first column is an id.
    keys = [
        name
        for at, (name, cells) in enumerate(zip(nulls, first, strict=True))
        if all(cells) and (at == 0 or kind_of(cells[0].strip()) != "number")
    ]
    # A column that is often blank is one that lines may lack.
    shares = {name: nulls[name] / count for name in keys if 0 < (nulls[name] or 0) * 4 < count}
    if not shares:
        return False
    lacks = " OR ".join(f"{name} IS NULL" for name in shares)
    rarity = " + ".join(f"({name} IS NULL)::INT * {math.log(share):e}" for name, share in shares.items())
    oddest = f"FROM {read_parquet(part)} WHERE {lacks} ORDER BY {rarity} LIMIT {_ODDEST_ROWS}"
    worded: Counter[str] = Counter()
    for cells in database.fetch(f"SELECT CAST(COLUMNS(*) AS VARCHAR) FROM ({oddest})"):
        row = dict(zip(nulls, cells, strict=True))
        gaps = [name for name in shares if row[name] is None]
        labels = [cell for cell in cells if cell and words.has_a_word(cell)]
        is_bare = len(gaps) > 1 and sum(row[name] is not None for name in keys) <= 1
        is_rare = count * math.prod(shares[name] for name in gaps) < _BY_CHANCE
        if any(map(words.names_nobody, labels)) or (is_bare and (is_rare or labels)):
            return True
        worded.update(gaps if labels else ())
    # Among many blanks, a vendor called Total is bound to meet one.
    return any(found * 2 >= min(nulls[name], _ODDEST_ROWS) for name, found in worded.items())
