#include "admb/kernels/builtin_kernels.hpp"

#include "admb/kernels/compound_poisson_kernel.hpp"

namespace admb::kernels {

std::span<const Kernel* const> all() {
  static constexpr std::array list{&log_gamma,
                                   &negative_binomial,
                                   &negative_binomial_tau,
                                   &poisson,
                                   &binomial,
                                   &normal,
                                   &lognormal,
                                   &gamma,
                                   &inverse_gamma,
                                   &beta,
                                   &student_t,
                                   &compound_poisson};
  return list;
}

}  // namespace admb::kernels
