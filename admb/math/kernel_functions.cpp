#include "admb/math/kernel_functions.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>

#include "admb/arrays/walk.hpp"
#include "admb/base/error.hpp"
#include "admb/math/density_watch.hpp"

namespace admb {
namespace {

template <class Use>
auto with_call(const Kernel& kernel, const char* function, std::initializer_list<Value> arguments, const Use& use) {
  KernelCall call{kernel, function, {}};
  std::array<std::optional<Flat>, 3> operands;
  const Storage* range = nullptr;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Value& argument = std::data(arguments)[i];
    if (argument.rank() > 1)
      throw Error(fmt::format("{} takes single values and vectors; call it for each row of a matrix", function));
    if (argument.rank() == 1) {
      if (range != nullptr) require_same_range(function, *range, argument.storage());
      range = &argument.storage();
      call.rows = range->size();
      call.first_row = range->indexmin();
    }
    call.arguments[i] = operands.at(i).emplace(argument);
  }
  return use(call);
}

/// Shows a call of a density to the watcher, and calls use(arguments) with the datum that comes back.
template <class Use>
auto watched(Family family, std::initializer_list<Value> arguments, const Use& use) {
  const WatchedCall call(family, arguments);
  const Value* given = std::data(arguments);
  return call.give(arguments.size() == 2 ? use({call.datum(), given[1]}) : use({call.datum(), given[1], given[2]}));
}

[[gnu::noinline]] dvariable watched_sum(Family family, const Kernel& kernel, const char* function,
                                        std::initializer_list<Value> arguments) {
  return watched(family, arguments,
                 [&](std::initializer_list<Value> seen) { return summed_kernel(kernel, function, seen); });
}

std::optional<Family> watched_family(const Kernel& kernel) {
  return density_watcher != nullptr ? family_of(kernel) : std::nullopt;
}

}  // namespace

dvariable summed_kernel(const Kernel& kernel, const char* function, std::initializer_list<Value> arguments) {
  if (const std::optional<Family> family = watched_family(kernel))
    return watched_sum(*family, kernel, function, arguments);
  std::array<Cell, 3> point;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (std::data(arguments)[i].rank() > 0) return dvariable(with_call(kernel, function, arguments, kernel_sum));
    point[i] = std::data(arguments)[i].cell();
  }
  return dvariable(kernel_at(kernel, function, point.data()));
}

void kernel_by_row(const Kernel& kernel, const char* function, std::initializer_list<Value> arguments, Kind kind,
                   Storage& result) {
  if (const std::optional<Family> family = watched_family(kernel)) {
    watched(*family, arguments, [&](std::initializer_list<Value> seen) {
      kernel_by_row(kernel, function, seen, kind, result);
      return Value(result, kind, 1);
    });
    return;
  }
  with_call(kernel, function, arguments, [&](const KernelCall& call) {
    result.allocate_vector(kind, call.first_row, call.rows);
    if (kind == Kind::variable) return kernel_rows(call, result.run<Cell>());
    kernel_rows(call, result.run<double>());
  });
}

}  // namespace admb
