from importlib.metadata import files

import pytest

from harness.xcsp import read


@pytest.fixture
def read_text(tmp_path):
    def load(text):
        path = tmp_path / "case.xml"
        path.unlink(missing_ok=True)  # overwriting makes some file systems wait for the disk
        path.write_text(text, encoding="utf-8")
        return read(path)

    return load


@pytest.fixture
def model(read_text):
    """Reads constraints, which start on line 3, over x[0..2] in 0..2 or the given variables."""

    def load(constraints, variables='<array id="x" size="[3]"> 0..2 </array>', after=""):
        return read_text(
            f'<instance format="XCSP3" type="{"COP" if "<objectives" in after else "CSP"}">\n'
            f"<variables>{variables}</variables>\n"
            f"<constraints>{constraints}</constraints>{after}</instance>"
        )

    return load


@pytest.fixture(scope="session")
def ace_jar():
    """It holds the official checker too."""
    return next(str(file.locate()) for file in files("pycsp3") if file.match("ACE*.jar"))
