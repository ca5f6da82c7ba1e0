"""ZIP files whose bytes depend on their contents alone."""

from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile, ZipInfo


def add(archive: ZipFile, name: str, data: bytes | str, compress: bool = False) -> None:
    entry = ZipInfo(name)
    entry.create_system, entry.external_attr = 3, 0o100644 << 16
    archive.writestr(entry, data, ZIP_DEFLATED if compress else ZIP_STORED)
