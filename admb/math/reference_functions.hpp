#pragma once

/// Values of the rare special functions, from Boost.Math, which is slow to compile. NaN outside their domains.
namespace admb::reference {

enum class Bessel { i, k, j, y };

[[nodiscard]] double bessel(Bessel kind, double order, double x);
[[nodiscard]] double gamma_quantile(double shape, double p);
[[nodiscard]] double beta_quantile(double a, double b, double p);

}  // namespace admb::reference
