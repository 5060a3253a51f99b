import pytest

from savflow.commands.app import COMMANDS, load_command
from savflow.commands.data_options import FLAGS
from savflow.render.suggestions import REPEATED_FLAGS


@pytest.mark.parametrize("flag", ["--all", *FLAGS.values()])
def test_a_shared_option_is_repeated_for_exactly_the_commands_that_take_it(flag):
    taking = {name for name in COMMANDS if any(flag in option.opts for option in load_command(name).params)}
    assert set(REPEATED_FLAGS[flag]) == taking
