"""Starting the program with little memory, stack or disk. Each gives options for `run`."""

import resource

from support.python import build_setting

# The sanitizers reserve terabytes, and make every frame larger.
CAN_CRAMP = not build_setting("TOKUI_SANITIZE")


def limited(limits):
    def apply():
        for kind, size in limits.items():
            resource.setrlimit(kind, (size, size))

    return {"preexec_fn": apply}


def with_memory(megabytes):
    return limited({resource.RLIMIT_AS: megabytes << 20}) if CAN_CRAMP else {}


def cramped(megabytes=1000):
    limits = {resource.RLIMIT_AS: megabytes << 20, resource.RLIMIT_STACK: 512 << 10}
    return limited(limits) if CAN_CRAMP else {}


def with_room_for(size):
    return limited({resource.RLIMIT_FSIZE: size})
