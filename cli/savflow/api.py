"""`Project`: all that the commands do, returning values and printing nothing."""

from savflow.operations.applying import Applying
from savflow.operations.browsing import Browsing
from savflow.operations.building import Building
from savflow.operations.comparing import Comparing
from savflow.operations.drafting import Drafting
from savflow.operations.history import History
from savflow.operations.importing import Importing
from savflow.operations.querying import Querying
from savflow.operations.refactoring import Refactoring
from savflow.operations.running import Running
from savflow.operations.testing import Testing
from savflow.operations.viewing import Viewing
from savflow.operations.watching import Watching


class Project(
    Drafting,
    Watching,
    Applying,
    History,
    Refactoring,
    Importing,
    Viewing,
    Testing,
    Querying,
    Running,
    Building,
    Browsing,
    Comparing,
):
    """A savflow project. A failure that the user can put right raises `SavflowError`."""
