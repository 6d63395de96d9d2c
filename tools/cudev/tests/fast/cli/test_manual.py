import json
import subprocess
import sys

from checkouts import write_files

from cudev.manual import api_pages, inventory, site

MODULE = '''\
import enum, os
from typing import Any
ALL = 3
def paint(): pass
class Colour(enum.IntEnum):
    """Paints."""
    RED, BLUE = 1, 2
Colour.RED.__doc__ = "Warm."
class _Sized:
    size = property(doc="In bytes.")
class Box(_Sized):
    """Holds things."""
    def _hidden(self): "Secret."
'''


def test_the_inventory_follows_exports_into_private_modules(tmp_path):
    write_files(tmp_path, {"n/p/__init__.py": "from ._impl import Box\nfrom os import getcwd\n"})
    write_files(tmp_path, {"n/p/_impl.py": MODULE, "n/p/more.py": MODULE, "n/p/for_cimport.so": "", "n/other.py": "x"})
    command = [sys.executable, "-P", inventory.__file__, "n.p"]
    found = json.loads(subprocess.check_output(command, env={"PYTHONPATH": str(tmp_path)}))
    assert found["modules"] == {"n.p": ["Box"], "n.p.more": ["paint", "Box", "Colour", "ALL"]}
    assert found["numbers"] == {"n.p.more.ALL": 3}
    texts = found["docstrings"]
    assert (texts["n.p.Box"], texts["n.p.Box.size"]) == ("Holds things.", "In bytes.")
    assert texts["n.p.more.Colour.RED"] == "Warm."
    assert not {"n.p.more.Colour.BLUE", "n.p.more.ALL", "n.p.Box._hidden"} & texts.keys()


def test_text_that_is_laid_out_for_help_keeps_its_lines():
    assert api_pages.as_markdown("Prose\nthat `wraps`.") == "Prose\nthat `wraps`."
    assert api_pages.as_markdown("Parameters:\n  a (in): int") == "```text\nParameters:\n  a (in): int\n```"
    linked = api_pages.as_markdown("C: int f(void *p)\nhttps://example.com/f")
    assert linked == "```text\nC: int f(void *p)\n```\n\n[Full description](https://example.com/f)"


def test_pages_follow_the_readmes_table_and_bring_what_they_link_to(tmp_path):
    root = tmp_path / "root"
    write_files(root, {"README.md": "| [Z](docs/z.md) |\n", "docs/a.md": "[x](../src/a%20b.py) [y](../../outside.md)"})
    write_files(root, {"docs/z.md": "", "src/a b.py": "", "src/unlinked.py": "", "../outside.md": ""})
    assert site.copy_pages(root, tmp_path / "site") == ["README.md", "docs/z.md", "docs/a.md"]
    assert [path.name for path in (tmp_path / "site/src").iterdir()] == ["a b.py"]


def test_the_readmes_headings_group_the_navigation(tmp_path):
    readme = "### Use\n| [Z](z.md) |\n| [A](a.md) |\n### Empty\n[M](m.md)\n### Mend\n| [B](b.md), [Z](z.md) |\n"
    write_files(tmp_path, {"README.md": f"{readme}## Other\n| [M](m.md) |\n", **{f"{n}.md": "" for n in "abmz"}})
    navigation = site.by_reader(tmp_path, ["a.md", "b.md", "m.md", "z.md"])
    assert navigation == ["m.md", {"Use": ["z.md", "a.md"]}, {"Mend": ["b.md"]}]
