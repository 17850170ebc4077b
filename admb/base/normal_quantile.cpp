// Alone in its file, because Boost.Math is slow to compile.
#include "admb/base/normal_quantile.hpp"

#include <boost/math/special_functions/erf.hpp>
#include <numbers>

namespace admb {

double normal_quantile(double probability) {
  using InDoubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * probability, InDoubles());
}

}  // namespace admb
