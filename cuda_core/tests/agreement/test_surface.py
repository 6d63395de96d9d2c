import re

import pytest

pytestmark = pytest.mark.simulated

KNOWN = {
    r"core\.system\.typing\.FieldId\.\w+": "it is the bindings' enum, which has the fields of its own NVML header",
    r"core\.ProgramOptions\(\w+\)": "use_bundled_headers is last, so that the first release's fields keep their places",
    r"core\.Linker\(options\)": "NVIDIA's docstring gives this keyword a place",
}


def test_ours_has_the_public_names_members_and_parameters_of_nvidias(on_both, record_property):
    theirs, ours = on_both("print_surface.py")
    missing = [name for name in theirs if name not in ours]
    unlike = [name for name, facts in theirs.items() if name in ours and not facts.items() <= ours[name].items()]
    record_property("coverage", f"{len(missing)} of {len(theirs)} are missing, and {len(unlike)} differ")
    assert len(theirs) > 3000 and len(missing) + len(unlike) <= 0.02 * len(theirs)
    assert [name for name in missing if "FieldId" not in name] == []
    assert [name for name in unlike if not any(re.fullmatch(pattern, name) for pattern in KNOWN)] == []
    assert [name for name, facts in ours.items() if name in theirs and facts.get("undocumented")] == []
