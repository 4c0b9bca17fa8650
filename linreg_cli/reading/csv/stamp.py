"""Noticing that a file changes while it is read."""

import os
import platform

from linreg_cli.errors import DataError
from linreg_cli.structs import struct


@struct
class Stamp:
    size: int
    modified_ns: int
    inode: int
    machine: str

    @staticmethod
    def of(path: str) -> "Stamp":
        status = os.stat(path)
        return Stamp(status.st_size, status.st_mtime_ns, status.st_ino, platform.node())

    def require_unchanged(self, path: str, name: str) -> None:
        now = Stamp.of(path)
        if now.machine == self.machine:
            if now != self:
                raise DataError(
                    f"{name} changed while it was being read. Run again on a finished copy."
                )
        # A worker's mount or copy has inodes of its own, and may keep only whole seconds.
        elif (now.size, now.modified_ns // 10**9) != (self.size, self.modified_ns // 10**9):
            raise DataError(
                f"{name} has another size or time of change on {now.machine}. Give the workers "
                "the same finished file; `rsync -a` copies one with its time."
            )
