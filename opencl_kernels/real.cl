// What `real` is on an OpenCL device: LANES doubles, one an observation. admb/device/lanes.hpp is its twin on the CPU.
// Every lane runs the same instructions, so a kernel picks between values with choose() and never branches on one.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

#if LANES == 1
typedef double real;
typedef int condition;
#else
#define JOIN_NOW(a, b) a##b
#define JOIN(a, b) JOIN_NOW(a, b)
typedef JOIN(double, LANES) real;
typedef JOIN(long, LANES) condition;
#endif

#define choose(test, yes, no) ((test) ? (real)(yes) : (real)(no))
