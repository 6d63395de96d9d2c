"""CUDA graphs, built by capturing streams."""

from cuda.core.graph._builder import GraphBuilder, GraphCondition
from cuda.core.graph._graph import Graph, GraphCompleteOptions, GraphDebugPrintOptions

__all__ = ["Graph", "GraphBuilder", "GraphCompleteOptions", "GraphCondition", "GraphDebugPrintOptions"]
