// The library's OpenCL C, for inclusion in the body of a class template; see host_kernel.hpp. The build reads this
// list too, and joins the same files in the same order for a device.
// clang-format off
using condition = Condition<real>;
#include "opencl_kernels/jet.cl"
#include "opencl_kernels/special.cl"
#include "opencl_kernels/log_gamma.cl"
#include "opencl_kernels/negative_binomial.cl"
#include "opencl_kernels/poisson.cl"
#include "opencl_kernels/binomial.cl"
#include "opencl_kernels/normal.cl"
#include "opencl_kernels/lognormal.cl"
#include "opencl_kernels/gamma.cl"
#include "opencl_kernels/inverse_gamma.cl"
#include "opencl_kernels/beta.cl"
#include "opencl_kernels/student_t.cl"
// clang-format on
