"""A platform's snapshot is stored as its differences from that of linux-64."""

import tomllib

import pytest

from cudev.abi.surface import platform_differences
from cudev.base.errors import UsageError

USUAL = {
    "driver.toml": 'version = 1\n[constants]\nBOTH = 1\nEGL = 2\n[structs.pair]\nsize = 16\n[headers]\n"a.h" = "x"\n',
    "cufile.toml": "version = 1\n[constants]\nLIMIT = 3\n",
}
OWN = {"driver.toml": "version = 1\n[constants]\nBOTH = 1\nWGL = 0\n[structs.pair]\nsize = 8\n[headers]\n[new]\n"}


@pytest.fixture
def api(tmp_path):
    (tmp_path / "api/platforms").mkdir(parents=True)
    for name, text in USUAL.items():
        (tmp_path / "api" / name).write_text(text)
    return tmp_path / "api"


def test_only_what_differs_is_stored_and_the_whole_comes_back(api, tmp_path):
    text = platform_differences.dump(api, OWN, "win-64")
    assert tomllib.loads(text) == {
        "version": 1,
        "absent": ["cufile", "driver.constants.EGL", "driver.headers.'a.h'"],
        "own": {"driver": {"constants": {"WGL": 0}, "structs": {"pair": {"size": 8}}, "new": {}}},
    }
    platform_differences.path(api, "win-64").write_text(text)
    platform_differences.restore(api, "win-64", tmp_path / "whole", "api")
    restored = {path.name: tomllib.loads(path.read_text()) for path in (tmp_path / "whole").iterdir()}
    assert restored == {name: tomllib.loads(text) for name, text in OWN.items()}


def test_a_change_to_every_platform_leaves_the_file_alone(api):
    before = platform_differences.dump(api, OWN, "win-64")
    (api / "driver.toml").write_text(USUAL["driver.toml"].replace("BOTH = 1", "BOTH = 7"))
    after = {"driver.toml": OWN["driver.toml"].replace("BOTH = 1", "BOTH = 7")}
    assert platform_differences.dump(api, after, "win-64") == before


@pytest.mark.parametrize(("old", "new", "said"), [("# End.\n", "", "cut short"), ('"cufile"', '"cu file"', "damaged")])
def test_a_damaged_file_is_named(api, tmp_path, old, new, said):
    platform_differences.path(api, "win-64").write_text(platform_differences.dump(api, OWN, "win-64").replace(old, new))
    with pytest.raises(UsageError, match=f"api/platforms/win-64.toml is {said}"):
        platform_differences.restore(api, "win-64", tmp_path / "whole", "api")
