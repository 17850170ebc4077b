#include "admb/densities/arguments.hpp"

#include <fmt/format.h>

#include "admb/arrays/walk.hpp"
#include "admb/tape/domain_fault.hpp"

namespace admb {

std::string broken_rule(std::string_view name, double number, std::string_view rule) {
  return fmt::format("{} is {}, and must be {}", name, number, rule);
}

double outside_domain(const char* function, const std::string& fault) {
  report_domain_fault(fmt::format("{}: {}", function, fault));
  return NAN;
}

std::optional<std::string> fault_of_deviation(const prevariable& deviation) {
  if (number_in(deviation) > 0) return std::nullopt;
  return broken_rule("the standard deviation", number_in(deviation), "above 0");
}

std::optional<std::string> fault_of_correlation(const prevariable& correlation, std::string_view name) {
  if (std::fabs(number_in(correlation)) < 1) return std::nullopt;
  return broken_rule(name, number_in(correlation), "between -1 and 1");
}

std::optional<std::string> fault_of_symmetry(std::string_view name, int row, int column, double element,
                                             double mirror_image, double size) {
  constexpr double tolerance = 1e-6;  // An inverse is symmetric only to its rounding errors.
  if (!(std::fabs(element - mirror_image) > tolerance * size)) return std::nullopt;
  return fmt::format("{0} is not symmetric: it has {3} at ({1},{2}), and {4} at ({2},{1})", name, row, column, element,
                     mirror_image);
}

void require_one_or_each(const char* function, std::string_view name, const Value& x, const Storage& range) {
  if (x.rank() > 1) throw Error(fmt::format("{}: {} must be one value or a vector", function, name));
  if (x.rank() == 1 && (x.storage().indexmin() != range.indexmin() || x.storage().size() != range.size()))
    refuse_ranges(fmt::format("{}, for {},", function, name).c_str(), range, x.storage());
}

void require_vector_or_matrix(const char* function, std::string_view name, const Value& x) {
  if (x.rank() != 1 && x.rank() != 2) throw Error(fmt::format("{}: {} must be a vector or a matrix", function, name));
}

dvar_vector variables_from_one(const Value& vector) {
  dvar_vector result(1, vector.storage().size());
  for (int i = 0; i < result.size(); ++i) result.begin()[i] = element(vector.storage(), vector.kind(), i);
  return result;
}

dvar_matrix rows_from_one(const char* function, std::string_view name, const Value& x) {
  require_vector_or_matrix(function, name, x);
  if (x.rank() == 2) require_rectangle(function, x.storage());
  dvar_matrix result(1, x.rank() == 1 ? 1 : x.storage().size(), 1,
                     (x.rank() == 1 ? x.storage() : first_row(x.storage())).size());
  int row = 0;
  for_each_vector(x, [&](const Storage& vector) {
    Cell* cells = result(++row).begin();
    for (int j = 0; j < vector.size(); ++j) cells[j] = element(vector, x.kind(), j);
  });
  return result;
}

}  // namespace admb
