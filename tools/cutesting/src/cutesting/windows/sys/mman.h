/* posix.h has what the stand-in libraries need of it. */
