#include "admb/kernels/builtin_source.hpp"

namespace admb::kernels {
namespace {

namespace calls {
ADMB_KERNEL_CALL(simd::Builtin, log_gamma, 1, a);
ADMB_KERNEL_CALL(simd::Builtin, log_normal, 3, a, b, c);
ADMB_KERNEL_CALL(simd::Builtin, log_lognormal, 3, a, b, c);
ADMB_KERNEL_CALL(simd::Builtin, log_gamma_distribution, 3, a, b, c);
ADMB_KERNEL_CALL(simd::Builtin, log_inverse_gamma, 3, a, b, c);
ADMB_KERNEL_CALL(simd::Builtin, log_beta_distribution, 3, a, b, c);
ADMB_KERNEL_CALL(simd::Builtin, log_student_t, 2, a, b);
}  // namespace calls

constexpr Kernel::Parameter any_value{"the value"};
constexpr Kernel::Parameter positive_value{"the value", Domain::positive};
constexpr Kernel::Parameter mean{"the mean"};
constexpr Kernel::Parameter deviation{"the standard deviation", Domain::positive};
constexpr Kernel::Parameter shape{"the shape", Domain::positive};
constexpr Kernel::Parameter rate{"the rate", Domain::positive};

}  // namespace

constexpr Kernel log_gamma = simd::make_kernel<calls::log_gamma>("log_gamma", {{positive_value, {}, {}}});
constexpr Kernel normal = simd::make_kernel<calls::log_normal>("log_normal", {{any_value, mean, deviation}});
constexpr Kernel lognormal =
    simd::make_kernel<calls::log_lognormal>("log_lognormal", {{positive_value, mean, deviation}});
constexpr Kernel gamma =
    simd::make_kernel<calls::log_gamma_distribution>("log_gamma_distribution", {{positive_value, shape, rate}});
constexpr Kernel inverse_gamma =
    simd::make_kernel<calls::log_inverse_gamma>("log_inverse_gamma", {{positive_value, shape, rate}});
constexpr Kernel beta = simd::make_kernel<calls::log_beta_distribution>("log_beta_distribution",
                                                                        {{{"the value", Domain::open_probability},
                                                                          {"the first shape", Domain::positive},
                                                                          {"the second shape", Domain::positive}}});
constexpr Kernel student_t = simd::make_kernel<calls::log_student_t>(
    "log_student_t", {{any_value, {"the degrees of freedom", Domain::positive}, {}}});

}  // namespace admb::kernels
