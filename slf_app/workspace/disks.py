"""A workspace must lie on a local disk: SQLite's write-ahead log needs shared memory."""

from pathlib import Path

import psutil

_NETWORK_FILE_SYSTEMS = {"nfs", "nfs4", "cifs", "smb3", "smbfs", "afpfs", "webdav", "fuse.sshfs"}


def is_on_network(folder: Path) -> bool:
    holding = [
        each for each in psutil.disk_partitions(all=True) if folder.is_relative_to(each.mountpoint)
    ]
    disk = max(reversed(holding), key=lambda each: len(each.mountpoint), default=None)
    if disk is None:
        return folder.drive.startswith("\\\\")  # a Windows share that has no drive letter
    return disk.fstype in _NETWORK_FILE_SYSTEMS or "remote" in disk.opts.split(",")
