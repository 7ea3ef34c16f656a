"""Write wekafs.jar as a package for Weka's package manager."""

import zipfile
from pathlib import Path

import wekafs
from wekafs.errors import WekafsError
from wekafs.utils.atomic_output import PathLike, check_output, open_atomic_path
from wekafs.weka.jvm import WEKAFS_JAR

_DESCRIPTION = """\
PackageName=wekafs
Version={version}
Date=2027-01-10
Title=Runs wekafs models on raw text, and adds FastJ48 and PaperNaiveBayes
Category=Text classification
Author=The wekafs authors
Maintainer=The wekafs authors
License=GPL 3.0 or later
Description=TextScorer and TextToTerms run the models that wekafs convert writes. FastJ48 builds \
J48's tree faster on sparse data. PaperNaiveBayes is the NaiveBayes of Weka 3.6. Needs Java 11.
PackageURL=file:wekafs.zip
Depends=weka (>=3.8.0)
"""


def write_weka_package(out: PathLike) -> None:
    """Write an archive that the package manager of Weka 3.8 or 3.9 installs offline.

    It adds the classifiers FastJ48, PaperNaiveBayes and TextScorer, and the filter TextToTerms. The
    models that `convert_model` writes then load with no change to the class path.

    Parameters
    ----------
    out : path
        The archive's name, which must end in .zip.
    """
    if Path(out).suffix != ".zip":
        raise WekafsError(f"{out} must end in .zip, so that Weka's package manager accepts it.")
    check_output(out)
    if Path(out).is_file() and Path(out).stat().st_size and not _is_package(out):
        raise WekafsError(
            f"{out} exists and is not this package, so it is not overwritten. Choose another name."
        )
    with open_atomic_path(out) as temporary_path, zipfile.ZipFile(temporary_path, "w") as archive:
        archive.writestr("Description.props", _DESCRIPTION.format(version=wekafs.__version__))
        archive.writestr(WEKAFS_JAR.name, WEKAFS_JAR.read_bytes())


def _is_package(path: PathLike) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, WEKAFS_JAR.name).exists()
