#pragma once

#include <span>

#include "admb/kernels/kernel.hpp"

/// The library's own kernels; opencl_kernels/ defines each.
namespace admb::kernels {

extern const Kernel log_gamma, negative_binomial, negative_binomial_tau, poisson, binomial, normal, lognormal, gamma,
    inverse_gamma, beta, student_t;

/// Their parts.
extern const Kernel negative_binomial_in_mean, negative_binomial_in_size, negative_binomial_tau_in_mean,
    poisson_in_mean, count_alone;

[[nodiscard]] std::span<const Kernel* const> all();

}  // namespace admb::kernels
