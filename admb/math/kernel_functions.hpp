#pragma once

#include <initializer_list>

#include "admb/math/elementary.hpp"

/// Kernels as functions of ADMB's types. Each argument is one value or a vector, data or variable. Vectors have the
/// same range, and make one batch; single values alone are computed on the host.
namespace admb {

/// The sum over the observations. `function` is what messages call it.
[[nodiscard]] dvariable summed_kernel(const Kernel& kernel, const char* function,
                                      std::initializer_list<Value> arguments);
/// Makes `result` a vector with one element for each observation, of variables unless every argument is data.
void kernel_by_row(const Kernel& kernel, const char* function, std::initializer_list<Value> arguments, Kind kind,
                   Storage& result);

template <class T>
ArrayOf<T, 1> kernel_vector(const Kernel& kernel, const char* function, std::initializer_list<Value> arguments) {
  ArrayOf<T, 1> result;
  kernel_by_row(kernel, function, arguments, kind_of<T>, result);
  return result;
}

/// A user's kernel: a vector if any argument is one, and a variable if any argument is one.
template <class... Arguments>
auto call_kernel(const Kernel& kernel, const char* function, const Arguments&... arguments) {
  constexpr bool varies =
      (... || (std::is_base_of_v<prevariable, Arguments> || std::is_base_of_v<dvar_vector, Arguments>));
  using T = std::conditional_t<varies, Cell, double>;
  if constexpr ((... || std::is_base_of_v<Storage, Arguments>)) {
    return kernel_vector<T>(kernel, function, {arguments...});
  } else {
    return narrow<T>(summed_kernel(kernel, function, {arguments...}));
  }
}

}  // namespace admb
