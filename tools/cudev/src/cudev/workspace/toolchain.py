"""The variables that steer compilers and build systems. A build takes them from its environment, never the caller."""

from collections.abc import Mapping

_NAMES = frozenset(
    {
        *("CC", "CXX", "CPP", "FC", "AS", "ASM", "AR", "LD", "NM", "RANLIB", "STRIP", "OBJCOPY", "CC_LD", "CXX_LD"),
        *("CFLAGS", "CXXFLAGS", "CPPFLAGS", "FFLAGS", "ASFLAGS", "ASMFLAGS", "ARFLAGS", "LDFLAGS", "ARCHFLAGS"),
        *("LDSHARED", "LDCXXSHARED", "LIBS", "LIBRARY_PATH", "LD_RUN_PATH", "COMPILER_PATH", "GCC_EXEC_PREFIX"),
        *("CUDACXX", "CUDAHOSTCXX", "CUDAFLAGS", "CUDAARCHS", "CUDAToolkit_ROOT", "MAKEFLAGS", "RUSTFLAGS"),
        *("PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR", "DEPENDENCIES_OUTPUT", "DIST_EXTRA_CONFIG", "SOURCE_DATE_EPOCH"),
        *("DESTDIR", "SUNPRO_DEPENDENCIES", "_PYTHON_HOST_PLATFORM"),
    }
)
_PREFIXES = ("CMAKE_", "SKBUILD_", "CYTHON_", "NVCC_", "SETUPTOOLS_", "HATCH_BUILD_", "PDM_BUILD_")
_PARALLEL_LEVEL = "CMAKE_BUILD_PARALLEL_LEVEL"
# These change how fast a build runs, and not what it makes.
_HARMLESS = (_PARALLEL_LEVEL, "CMAKE_C_COMPILER_LAUNCHER", "CMAKE_CXX_COMPILER_LAUNCHER")


def steers(name: str) -> bool:
    return name in _NAMES or (name.startswith(_PREFIXES) and name not in _HARMLESS)


def settings(env: Mapping[str, str]) -> list[tuple[str, str]]:
    """Those that CMake would remember, so that a change to one must configure again."""
    return sorted(item for item in env.items() if steers(item[0]) or item[0] in _HARMLESS[1:])
