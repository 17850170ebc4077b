#pragma once

#include <algorithm>

#include "admb/kernels/kernel.hpp"
#include "admb/simd/wide_lanes.hpp"

/// Compiles OpenCL C as C++. A kernel's source is included, after the library's, in a class template in this namespace:
///
///   template <class real, int JET_ORDER, int JET_VARIABLES>
///   struct Source {
///     using condition = Condition<real>;
///     #include "opencl_kernels/jet.cl"
///     ...
///   };
///
/// A Call names that template as `Source`, and has `arity` and `static auto call(Source<...>&, jet, jet, jet)`.
namespace admb::simd {

#define JET_UNROLL _Pragma("GCC unroll 20")

template <class real>
using Condition = decltype(real{} < real{});

/// With `last_is_shared` known, the compiler lifts the terms in that argument alone, such as a size, out of the loop.
template <class Call, int order, int first_variable, bool last_is_shared>
struct EvaluateLanes {
  template <class L>
  void operator()(const Batch* batch, std::size_t first, std::size_t last, double* sums) const {
#ifdef ADMB_AVX2_VERSIONS
    constexpr bool is_rare = L::count == 2;  // On x86-64, and so not worth compiling twice.
#else
    constexpr bool is_rare = false;
#endif
    if constexpr (last_is_shared && is_rare) {
      in_baseline(EvaluateLanes<Call, order, first_variable, false>{}, batch, first, last, sums);
    } else {
      run<L>(batch, first, last, sums);
    }
  }

  template <class L>
  static void run(const Batch* batch, std::size_t first, std::size_t last, double* sums) {
    constexpr int variables = order == 0 ? 0 : Call::arity - first_variable;
    constexpr int size = JetLayout{order, variables}.size();
    typename Call::template Source<L, order, variables> source;
    const auto arguments = batch->arguments;
    std::array<Batch::Output, size> outputs;
    std::copy_n(batch->outputs.begin(), size, outputs.begin());
    std::array<L, size> totals;
    totals.fill(0.0);
    const L shared_last = *arguments[Call::arity - 1].values;

    for (std::size_t row = first; row < last; row += L::count) {
      const std::size_t count = std::min<std::size_t>(last - row, L::count);
      const auto argument = [&](int i) {
        L value = shared_last;
        if (i < Call::arity - (last_is_shared ? 1 : 0)) {
          value = arguments[i].shared ? L(*arguments[i].values)
                  : count == L::count ? L::load(arguments[i].values + row)
                                      : L::load(arguments[i].values + row, count);
        }
        return source.jet_variable(value, i - first_variable);
      };
      const auto f = Call::call(source, argument(0), argument(1), argument(2));
      const auto in_use = L::Mask::first(count);
      JET_UNROLL for (int m = 0; m < size; ++m) {
        const L coefficient = f.c[m];
        if (outputs[m].values == nullptr) continue;
        if (outputs[m].summed) {
          totals[m] += choose(in_use, coefficient, 0.0);
        } else if (count == L::count) {
          coefficient.store(outputs[m].values + row);
        } else {
          coefficient.store(outputs[m].values + row, count);
        }
      }
    }
    for (int m = 0; m < size; ++m) sums[m] = totals[m].sum();
  }
};

template <class Call, int order, int first_variable>
void evaluate_order(const Batch& batch, std::size_t first, std::size_t last, double* sums) {
  constexpr EvaluateLanes<Call, order, first_variable, false> any_arguments{};
  if constexpr (order == 3 || (order == 2 && first_variable == 0)) {
    any_arguments.template operator()<Lanes>(&batch, first, last, sums);  // Rarely used, and slow to compile again.
  } else if (order < 2 && Call::arity > 1 && batch.arguments[Call::arity - 1].shared) {
    constexpr bool lifts = order < 2 && Call::arity > 1;
    with_widest_lanes(EvaluateLanes<Call, order, first_variable, lifts>{}, &batch, first, last, sums);
  } else {
    with_widest_lanes(any_arguments, &batch, first, last, sums);
  }
}

template <class Call>
void evaluate_rows(const Batch& batch, std::size_t first, std::size_t last, double* sums) {
  constexpr int data = Call::arity > 1 ? 1 : 0;
  constexpr std::array<void (*)(const Batch&, std::size_t, std::size_t, double*), 8> by_order_and_data{
      evaluate_order<Call, 0, 0>,    evaluate_order<Call, 0, 0>,   evaluate_order<Call, 1, 0>,
      evaluate_order<Call, 1, data>, evaluate_order<Call, 2, 0>,   evaluate_order<Call, 2, data>,
      evaluate_order<Call, 3, 0>,    evaluate_order<Call, 3, data>};
  by_order_and_data[2 * batch.order + batch.first_variable](batch, first, last, sums);
}

template <class Call, int order>
void evaluate_plain(const double* arguments, double* coefficients) {
  typename Call::template Source<double, order, Call::arity> source;
  const auto argument = [&](int i) { return source.jet_variable(i < Call::arity ? arguments[i] : 0.0, i); };
  const auto f = Call::call(source, argument(0), argument(1), argument(2));
  std::copy_n(f.c, JetLayout{order, Call::arity}.size(), coefficients);
}

template <class Call>
void evaluate_one(int order, const double* arguments, double* coefficients) {
  if (order == 0) return evaluate_plain<Call, 0>(arguments, coefficients);
  if (order == 1) return with_best_instructions([=] { evaluate_plain<Call, 1>(arguments, coefficients); });
  return (order == 2 ? evaluate_plain<Call, 2> : evaluate_plain<Call, 3>)(arguments, coefficients);
}

template <class Call>
constexpr Kernel make_kernel(const char* name, std::array<Kernel::Parameter, most_kernel_arguments> parameters,
                             const char* source = "", Kernel::Parts parts = {}) {
  return {name, Call::arity, parameters, source, evaluate_rows<Call>, evaluate_one<Call>, parts};
}

}  // namespace admb::simd

/// Defines the Call named `function` for a kernel in SOURCE. The last arguments say how it is called, with a, b and c.
#define ADMB_KERNEL_CALL(SOURCE, function, count, ...)                                                       \
  struct function {                                                                                          \
    template <class real, int order, int variables>                                                          \
    using Source = SOURCE<real, order, variables>;                                                           \
    static constexpr int arity = count;                                                                      \
    template <class S, class Jet>                                                                            \
    static Jet call(S& source, const Jet& a, [[maybe_unused]] const Jet& b, [[maybe_unused]] const Jet& c) { \
      return source.function(__VA_ARGS__);                                                                   \
    }                                                                                                        \
  }
