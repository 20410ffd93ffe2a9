"""Starting the program with little memory and a small stack."""

import resource

from support.python import build_setting

# The sanitizers reserve terabytes, and make every frame larger.
CAN_CRAMP = not build_setting("TOKUI_SANITIZE")


def cramped(megabytes=1000):
    """Options for `run`."""

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20,) * 2)
        resource.setrlimit(resource.RLIMIT_STACK, (512 << 10,) * 2)

    return {"preexec_fn": limit} if CAN_CRAMP else {}
