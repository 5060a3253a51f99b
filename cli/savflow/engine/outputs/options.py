"""What a command line can change about the files that a run writes."""

from typing import NamedTuple


class WriteOptions(NamedTuple):
    full: bool = False  # use nothing from earlier runs
    force: bool = False  # replace files that savflow did not write, or that were edited since
    append_again: bool = False  # add a batch to a file that already has it
    already_appended: bool = False  # where that cannot be told, take it that the file has the batch
