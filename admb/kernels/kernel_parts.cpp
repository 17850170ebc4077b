#include "admb/kernels/builtin_source.hpp"

namespace admb::kernels {
namespace {
namespace calls {

ADMB_KERNEL_CALL(simd::Builtin, negative_binomial_in_mean, 3, a, b, c);
ADMB_KERNEL_CALL(simd::Builtin, negative_binomial_in_size, 2, a, b);
ADMB_KERNEL_CALL(simd::Builtin, negative_binomial_tau_in_mean, 3, a, b, c);
ADMB_KERNEL_CALL(simd::Builtin, poisson_in_mean, 2, a, b);
ADMB_KERNEL_CALL(simd::Builtin, count_alone, 1, a);

}  // namespace calls
}  // namespace

// Messages and checks go by the whole kernel, so a part needs no names for its arguments.
#define ADMB_PART(name) constexpr Kernel name = simd::make_kernel<calls::name>(#name, {})
ADMB_PART(negative_binomial_in_mean);
ADMB_PART(negative_binomial_in_size);
ADMB_PART(negative_binomial_tau_in_mean);
ADMB_PART(poisson_in_mean);
ADMB_PART(count_alone);
#undef ADMB_PART

}  // namespace admb::kernels
