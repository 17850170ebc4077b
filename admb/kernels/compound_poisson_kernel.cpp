#include "admb/kernels/compound_poisson_kernel.hpp"

#include "admb/kernels/host_kernel.hpp"
#include "compound_poisson_source.hpp"

namespace admb::simd {
namespace {

template <class real, int JET_ORDER, int JET_VARIABLES>
struct WithCompoundPoisson {
#include "admb/kernels/kernel_library.inc"
#include "opencl_kernels/compound_poisson.cl"
};

ADMB_KERNEL_CALL(WithCompoundPoisson, log_compound_poisson_at_mean, 2, a, b);

}  // namespace
}  // namespace admb::simd

namespace admb::kernels {

constexpr Kernel compound_poisson = simd::make_kernel<simd::log_compound_poisson_at_mean>(
    "log_compound_poisson_at_mean",
    {{{"the expected number of events", Domain::positive}, {"the shape", Domain::positive}, {}}},
    opencl_sources::compound_poisson);

}  // namespace admb::kernels
