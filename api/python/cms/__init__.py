"""Logs, node states and jobs of an HPC cluster, from the cms daemons.

    client = cms.Client()
    for record in client.search("LustreError", since="1h"):
        print(record.host, record.message)

Only the names below are public.
"""

from ._client import Client
from ._errors import (AccessError, ConfigError, DaemonWarning, Error, GapError, InsertError,
                      PartialAnswerError, RequestError, UnavailableError)
from ._handler import Handler
from ._rows import Group, Job, Node, Record
from ._tail import Tail

__version__ = "0.1.0"
__all__ = [
    "AccessError", "Client", "ConfigError", "DaemonWarning", "Error", "GapError", "Group", "Handler",
    "InsertError", "Job", "Node", "PartialAnswerError", "Record", "RequestError", "Tail", "UnavailableError",
]
