import lzma
from pathlib import Path

from instances import make_demo


def test_the_demo_instances_are_what_their_script_writes():
    folder = Path(make_demo.__file__).with_name("demo")
    stored = {path.name: lzma.decompress(path.read_bytes()).decode() for path in folder.iterdir()}
    assert stored == make_demo.demo()
