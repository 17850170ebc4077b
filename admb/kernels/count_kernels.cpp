#include "admb/kernels/builtin_source.hpp"

namespace admb::kernels {
namespace {

ADMB_KERNEL_CALL(simd::Builtin, log_negative_binomial, 3, a, b, c);
ADMB_KERNEL_CALL(simd::Builtin, log_negative_binomial_tau, 3, a, b, c);
ADMB_KERNEL_CALL(simd::Builtin, log_poisson, 2, a, b);
ADMB_KERNEL_CALL(simd::Builtin, log_binomial, 3, a, b, c);

constexpr Kernel::Parameter count{"the count", Domain::not_negative};

}  // namespace

constexpr Kernel negative_binomial = simd::make_kernel<log_negative_binomial>(
    "log_negative_binomial", {{count, {"the mean", Domain::not_negative}, {"the size", Domain::positive}}}, "",
    {&negative_binomial_in_mean, &negative_binomial_in_size, {0, 2}});
constexpr Kernel negative_binomial_tau = simd::make_kernel<log_negative_binomial_tau>(
    "log_negative_binomial_tau", {{count, {"the mean", Domain::not_negative}, {"tau", Domain::from_one}}}, "",
    {&negative_binomial_tau_in_mean, &count_alone, {0}});
constexpr Kernel poisson = simd::make_kernel<log_poisson>(
    "log_poisson", {{count, {"the mean", Domain::not_negative}, {}}}, "", {&poisson_in_mean, &count_alone, {0}});
constexpr Kernel binomial = simd::make_kernel<log_binomial>(
    "log_binomial",
    {{count, {"the number of trials", Domain::from_first_argument}, {"the chance", Domain::probability}}});

}  // namespace admb::kernels
