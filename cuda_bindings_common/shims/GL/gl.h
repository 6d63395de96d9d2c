/* The few OpenGL types that CUDA's interop headers name, so that a build needs no graphics package. */
#pragma once

#define GL_VERSION 0x1F02

typedef unsigned int GLenum;
typedef unsigned int GLuint;
