#pragma once

#include <array>
#include <cstddef>
#include <iosfwd>

namespace admb {

constexpr int most_kernel_arguments = 3;
constexpr int highest_kernel_order = 3;
constexpr int most_coefficients = 20;  ///< A value and its partials up to the third, in three variables.

/// Where a jet keeps each partial; the same layout as in opencl_kernels/jet.cl.
struct JetLayout {
  int order;
  int variables;

  [[nodiscard]] constexpr int size() const {
    int count = 1;
    for (int k = 1; k <= order; ++k) count = count * (variables + k) / k;
    return count;
  }
  [[nodiscard]] static constexpr int first(int i) { return 1 + i; }
  /// For i <= j <= k.
  [[nodiscard]] constexpr int second(int i, int j) const { return 1 + variables + j * (j + 1) / 2 + i; }
  [[nodiscard]] constexpr int third(int i, int j, int k) const {
    return second(i, j) + variables * (variables + 1) / 2 + k * (k + 1) * (k + 2) / 6;
  }
  /// Of the derivative in `count` variables, which are in rising order.
  [[nodiscard]] constexpr int position(const int* along, std::size_t count) const {
    if (count < 2) return count == 0 ? 0 : first(along[0]);
    return count == 2 ? second(along[0], along[1]) : third(along[0], along[1], along[2]);
  }
};

/// The values that an argument may take. Messages quote it, and checks draw their points from it.
enum class Domain { any, positive, not_negative, probability, open_probability, from_one, from_first_argument };

struct Batch;

/// A function of up to three arguments, written once in OpenCL C and compiled for each back end.
struct Kernel {
  struct Parameter {
    const char* name = "";
    Domain domain = Domain::any;
    bool is_data = false;  ///< Declared `real`, not `jet`: it has no derivatives.
  };

  const char* name;
  int arity;
  std::array<Parameter, most_kernel_arguments> parameters;
  /// The OpenCL C that defines it, beyond the library's own kernels.
  const char* source;
  /// Evaluates rows first..last-1 with SIMD, and leaves in sums[m] the total of each coefficient that is summed.
  void (*evaluate_rows)(const Batch& batch, std::size_t first, std::size_t last, double* sums);
  /// Evaluates one row in plain doubles with the C library's functions, every argument a variable. Single calls go
  /// this way, and it is the reference that the back ends are checked against.
  void (*evaluate_one)(int order, const double* arguments, double* coefficients);

  /// A kernel may be the sum of two others, the second in only some of its arguments. A replay then computes the second
  /// once for each distinct count, not once a row.
  struct Parts {
    const Kernel* main = nullptr;
    const Kernel* rest = nullptr;
    std::array<int, most_kernel_arguments> rest_arguments{};
  };
  Parts parts{};
};

/// One kernel over many rows, with its partials up to `order`.
struct Batch {
  struct Argument {
    const double* values = nullptr;
    bool shared = true;  ///< One value serves every row.
  };
  struct Output {
    double* values = nullptr;  ///< Null if nobody wants it.
    bool summed = false;       ///< One total over the rows, added in an order that the thread count does not change.
  };

  const Kernel* kernel = nullptr;
  int order = 0;
  /// 1 if the first argument is data, as an observation mostly is; the jets' variables then start at the second.
  int first_variable = 0;
  std::size_t rows = 0;
  std::array<Argument, most_kernel_arguments> arguments{};
  std::array<Output, most_coefficients> outputs{};

  [[nodiscard]] JetLayout layout() const { return {order, kernel->arity - first_variable}; }
};

/// Checks each kernel, at every order and on every back end, at points spread over its domain. Prints a line for each,
/// and returns whether all passed.
bool check_kernels(const Kernel* const* kernels, std::size_t count, std::ostream& out,
                   bool in_single_precision = false);

}  // namespace admb
