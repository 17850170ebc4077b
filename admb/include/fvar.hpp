// AUTODIF: variables, containers and their functions.
#pragma once

// Models written for ADMB count on these coming with it.
// NOLINTBEGIN(modernize-deprecated-headers): these give abs and its kin, for every type of number, with no std::.
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/time.h>
// NOLINTEND(modernize-deprecated-headers)

#include <algorithm>
#include <cassert>
#include <cctype>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <limits>
#include <sstream>
#include <thread>
#include <vector>

#include "admb/arrays/array_io.hpp"
#include "admb/arrays/df1b2.hpp"
#include "admb/base/error.hpp"
#include "admb/base/option_match.hpp"
#include "admb/densities/compositions.hpp"
#include "admb/densities/normal_fields.hpp"
#include "admb/densities/tweedie.hpp"
#include "admb/math/densities.hpp"
#include "admb/math/linear_algebra.hpp"
#include "admb/math/quadrature.hpp"
#include "admb/math/rows.hpp"
#include "admb/math/special.hpp"
#include "admb/math/splines.hpp"
#include "admb/model/autodif.hpp"
#include "admb/supplement/banded.hpp"
#include "admb/supplement/matrix_tools.hpp"
#include "admb/supplement/mixtures.hpp"
#include "admb/supplement/packing.hpp"
#include "admb/supplement/sparse.hpp"
#include "admb/supplement/transforms.hpp"
#include "admb/supplement/triangular.hpp"
#include "admb/supplement/utilities.hpp"

using std::cerr, std::cin, std::cout, std::endl, std::ifstream, std::ios, std::istream, std::istringstream,
    std::ofstream, std::ostream, std::setprecision, std::setw, std::streambuf, std::streampos, std::vector;

inline auto setfixed() { return std::fixed; }
inline auto setscientific() { return std::scientific; }
inline auto setshowpoint() { return std::showpoint; }
inline std::ostream& setfixed(const std::ostream& out) { return const_cast<std::ostream&>(out) << std::fixed; }
inline std::ostream& setscientific(const std::ostream& out) {
  return const_cast<std::ostream&>(out) << std::scientific;
}
inline constexpr auto ad_printf = std::printf;

/// ADMB's internal type for its minimiser's matrix, which debugging helpers in models name and never use.
class dfsdmat;

/// A vector seen through ADMB's interface for bounds that differ from element to element.
class double_index_guts {
 public:
  explicit double_index_guts(const dvector& numbers) : numbers_(numbers) {}
  virtual ~double_index_guts() = default;
  const double* operator[](int i) const { return &numbers_(i); }
  [[nodiscard]] int indexmin() const { return numbers_.indexmin(); }
  [[nodiscard]] int indexmax() const { return numbers_.indexmax(); }

 private:
  dvector numbers_;
};
using dvector_index = double_index_guts;
using double_index_type = admb::Value;

#ifndef M_PI
#define M_PI 3.14159265358979323846
#endif
#ifndef PI
#define PI M_PI
#endif
#define ADUNCONST(type, name) type& name = (type&)_##name;
#ifndef _CONST
#define _CONST const
#endif
#define BOR_CONST const
