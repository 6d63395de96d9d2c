from cuda.core.utils._layout import Layout as _StridedLayout
