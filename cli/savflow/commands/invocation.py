"""What happens around every command."""

from typing import Any

from typer.core import TyperCommand

from savflow.commands.failures import report_notice
from savflow.render.suggestions import INVOCATION, Invocation
from savflow.state.notices import listening


class Command(TyperCommand):
    """Notes the options that were given, so that `suggest` can repeat them."""

    def invoke(self, ctx: Any) -> Any:
        values = ((option, ctx.params.get(option.name)) for option in self.params)
        given = {option.opts[0]: value for option, value in values if value and value != option.default}
        directory = ctx.find_root().params.get("directory")
        INVOCATION.set(Invocation(ctx.info_name, directory and str(directory), given))
        with listening(report_notice):
            return super().invoke(ctx)
