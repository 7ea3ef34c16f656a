"""The locations, terms of use and download of the public collections' archives."""

import os
import sys
import tarfile
import zipfile
from dataclasses import dataclass
from pathlib import Path
lazy import ssl

lazy import pooch

from wekafs.errors import WekafsError


@dataclass(frozen=True)
class Archive:
    """A published archive. `credit` is its attribution and terms of use."""

    file: str
    url: str
    sha256: str | None
    credit: str
    alternative_names: tuple[str, ...] = ()


_UCI = "https://archive.ics.uci.edu/ml/machine-learning-databases"
_NEWS_TERMS = "Free for educational use, with attribution (the terms of the UCI KDD Archive)."

REUTERS = Archive(
    "reuters21578.tar.gz",
    "https://kdd.ics.uci.edu/databases/reuters21578/reuters21578.tar.gz",
    "3bae43c9b14e387f76a61b6d82bf98a4fb5d3ef99ef7e7075ff2ccbcf59f9d30",
    "Reuters-21578, Distribution 1.0: Reuters Ltd., Carnegie Group, Inc. and David D. Lewis. "
    "For research only; publications should name it and say where to get it.",
)
MINI_NEWSGROUPS = Archive(
    "mini_newsgroups.tar.gz",
    f"{_UCI}/20newsgroups-mld/mini_newsgroups.tar.gz",
    None,
    f"Mini 20 Newsgroups: collected by Ken Lang, donated by Tom Mitchell. {_NEWS_TERMS}",
)
NEWSGROUPS = Archive(
    "20news-bydate.tar.gz",
    "http://qwone.com/~jason/20Newsgroups/20news-bydate.tar.gz",
    "8f1b2514ca22a5ade8fbb9cfa5727df95fa587f4c87b786e15c759fa66d95610",
    f"20 Newsgroups: collected by Ken Lang, split by date by Jason Rennie. {_NEWS_TERMS}",
)
NSF = Archive(
    "Part3.zip",
    f"{_UCI}/nsfabs-mld/Part3.zip",
    None,
    "NSF Research Award Abstracts: US National Science Foundation, by way of the UCI Machine "
    "Learning Repository, whose page for the collection gives the terms.",
    ("nsf_awards_2001.tar.gz",),
)
LINGSPAM = Archive(
    "lingspam_public.tar.gz",
    "http://www.aueb.gr/users/ion/data/lingspam_public.tar.gz",
    None,
    "Ling-Spam: Androutsopoulos, Koutsias, Chandrinos, Paliouras and Spyropoulos (2000). "
    "Published work must acknowledge it, and Ion Androutsopoulos must be told of that work.",
    ("lingspam_bare.tar.gz",),
)
SMS = Archive(
    "smsspamcollection.zip",
    f"{_UCI}/00228/smsspamcollection.zip",
    "1587ea43e58e82b14ff1f5425c88e17f8496bfcdb67a583dbff9eefaf9963ce3",
    "SMS Spam Collection v.1: Almeida, Gómez Hidalgo and Yamakami (2011). "
    "Free to use, with no warranty; the authors ask for a citation and a message.",
)


def get_archive_path(archive: Archive) -> Path:
    """Return the file in WEKAFS_DATA, else its path in the cache, which may not exist yet."""
    if directory := os.environ.get("WEKAFS_DATA"):
        for name in (*archive.alternative_names, archive.file):
            if (path := Path(directory, name).expanduser()).is_file():
                return path
    cache = os.environ.get("WEKAFS_CACHE") or pooch.os_cache("wekafs")
    return Path(cache, archive.file).expanduser()


def _describe_failure(error: OSError) -> str:
    """Describe the root cause of a failed download, which requests wraps in other exceptions."""
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"HTTP status {status}"
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return f"the server's certificate was not accepted: {cause.verify_message}"
        if isinstance(cause, ssl.SSLError):
            return "the TLS connection failed"
        if isinstance(cause, TimeoutError):
            return "the request timed out"
        if isinstance(cause, OSError) and cause.filename and cause.strerror:
            return cause.strerror
        wrapped = (argument for argument in cause.args if isinstance(argument, BaseException))
        cause = next(wrapped, cause.__cause__ or cause.__context__)
    return error.strerror or "the connection failed or was interrupted"


def fetch_archive(archive: Archive) -> Path:
    """Return the file in WEKAFS_DATA, else the cached file, downloading it if necessary."""
    path = get_archive_path(archive)
    if path.is_file():
        return path
    cache = path.parent
    instructions = (
        f"Download {archive.file} from {archive.url} and put it in {cache}, "
        "or in a directory that the environment variable WEKAFS_DATA names."
    )
    print(f"Downloading {archive.url} to {cache}", file=sys.stderr)
    logger = pooch.get_logger()
    was_disabled, logger.disabled = logger.disabled, True
    try:
        pooch.retrieve(archive.url, archive.sha256, fname=archive.file, path=cache)
    except OSError as error:  # Includes the exceptions of requests.
        reason = _describe_failure(error)
        raise WekafsError(
            f"Could not download {archive.file} ({reason}). {instructions}"
        ) from error
    except ValueError as error:
        raise WekafsError(
            f"The download does not have the published checksum, and was discarded. {instructions}"
        ) from error
    finally:
        logger.disabled = was_disabled
    # Without a checksum, a captive portal's login page would be cached permanently.
    if not (zipfile.is_zipfile(path) or tarfile.is_tarfile(path)):
        path.unlink()
        raise WekafsError(f"The download is not an archive, and was discarded. {instructions}")
    return path
