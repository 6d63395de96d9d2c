"""The packages that a suite imports although its own does not depend on them. All share one importable tree."""

from collections.abc import Collection
from dataclasses import dataclass

from cudev.build import freshness
from cudev.build.configuration import Configuration
from cudev.build.ledger import Ledger
from cudev.project.registry import Package, Registry, Suite
from cudev.testing.history import History


def known(registry: Registry, history: History) -> list[str]:
    """Those that earlier runs found, and that the registry still has."""
    names = history.imported
    return [package.name for package in registry.packages if package.name in names]


@dataclass(frozen=True)
class Imports:
    configuration: Configuration
    suite: Suite

    def owners(self, paths: Collection[str]) -> list[Package]:
        """Of the imported files that neither the suite's package nor its dependencies have built."""
        registry, ledger = self.configuration.repository.registry, Ledger(self.configuration)
        declared = registry.with_dependencies([self.suite.package])
        others = [each for each in registry.packages if each not in declared and not each.metapackage]
        foreign = {path for package in others for path in ledger.owned(package) if path in paths}
        foreign.difference_update(*(ledger.owned(package) for package in declared if foreign))
        return [package for package in others if not foreign.isdisjoint(ledger.owned(package))]

    def is_stale(self, package: Package) -> bool:
        return bool(freshness.why_stale(self.configuration, package))
