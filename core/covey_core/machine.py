"""What this process may use of the machine."""

import math
import os
from contextlib import suppress
from pathlib import Path


def available_cpus(
    root: Path = Path("/sys/fs/cgroup"), memberships: Path = Path("/proc/self/cgroup")
) -> int:
    """The processors that this process may use, within the quota of its container or service."""
    cpus = os.process_cpu_count() or 1
    for group in _cgroups(memberships):
        version_1 = [root / "cpu" / group / f"cpu.cfs_{name}_us" for name in ("quota", "period")]
        for files in ([root / group / "cpu.max"], version_1):
            # No quota is "max" in version 2 of cgroups, and -1 in version 1.
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join(file.read_text() for file in files).split())
                if quota > 0:
                    cpus = min(cpus, math.ceil(quota / period))
    return cpus


def _cgroups(memberships: Path) -> set[Path]:
    """This process's groups for processor time and all above them, as each can have a quota."""
    groups = {Path()}
    with suppress(OSError):
        for line in memberships.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                group = Path(path.lstrip("/"))
                groups.update([group, *group.parents])
    return groups
