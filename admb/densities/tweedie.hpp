#pragma once

#include "admb/math/rows.hpp"

/// The Tweedie distribution with 1 < power < 2: a mass at 0, and a density above it. Its variance is
/// dispersion * mean^power.

/// ADMB's form, for one observation. Unlike statsLib's densities, it is not negated.
template <class = void>
dvariable dtweedie(double y, const admb::Scalar& mean, const admb::Scalar& dispersion, const admb::Scalar& power,
                   bool as_log = false);

namespace admb {

/// One for each observation; each other argument is one value or a vector. It yields to a model's own function or
/// variable of this name, as those of rows.hpp do.
template <class = void>
dvar_vector log_tweedie_density(Table<double, 1> y, const Value& mean, const Value& dispersion, const Value& power);

}  // namespace admb
