// What `real` is on an OpenCL device: LANES scalars, one an observation. admb/simd/lanes.hpp is its twin on the CPU.
// Every lane runs the same instructions, so a kernel picks between values with choose() and never branches on one.
#if SINGLE
#define SCALAR float
#define TRUTH int
#else
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#define SCALAR double
#define TRUTH long
#endif
typedef SCALAR scalar;

#if LANES == 1
typedef scalar real;
typedef int condition;
#else
#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
typedef JOIN(SCALAR, LANES) real;
typedef JOIN(TRUTH, LANES) condition;
#endif

#define choose(test, yes, no) ((test) ? (real)(yes) : (real)(no))
