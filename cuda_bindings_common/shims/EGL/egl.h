/* The few EGL types that CUDA's interop headers name, so that a build needs no graphics package. */
#pragma once

typedef int EGLint;
