#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "admb/math/matrices.hpp"

/// How this layer's functions take and refuse their arguments. A wrong shape is an error. A value outside the domain
/// gives NaN and a message, since a minimiser may only be trying it.
namespace admb {

/// For a check alone. Unlike value(), it does not tell replay that the result depends on the number.
[[nodiscard]] inline double number_in(const prevariable& x) { return x.cell().value; }
/// Element i of a vector, or a single value.
[[nodiscard]] inline dvariable variable_at(const Value& x, int i) { return dvariable(x.at(i).cell()); }

/// "the power is 3, and must be between 1 and 2"
[[nodiscard]] std::string broken_rule(std::string_view name, double number, std::string_view rule);
/// Reports the fault, and returns NaN.
[[nodiscard]] double outside_domain(const char* function, const std::string& fault);

/// What is wrong with these, if anything.
[[nodiscard]] std::optional<std::string> fault_of_deviation(const prevariable& deviation);
[[nodiscard]] std::optional<std::string> fault_of_correlation(const prevariable& correlation,
                                                              std::string_view name = "the correlation");
/// Of the elements (row, column) and (column, row) of a symmetric matrix. `size` is what rounding errors follow.
[[nodiscard]] std::optional<std::string> fault_of_symmetry(std::string_view name, int row, int column, double element,
                                                           double mirror_image, double size);

/// Throws unless `x` is a single value, or a vector with the range of `range`.
void require_one_or_each(const char* function, std::string_view name, const Value& x, const Storage& range);
/// Throws unless `x` is a vector or a matrix.
void require_vector_or_matrix(const char* function, std::string_view name, const Value& x);

/// A vector's elements, indexed from 1.
[[nodiscard]] dvar_vector variables_from_one(const Value& vector);
/// A matrix's elements, or a vector's as one row, indexed from 1. Throws for any other array, and for a ragged one.
[[nodiscard]] dvar_matrix rows_from_one(const char* function, std::string_view name, const Value& x);

}  // namespace admb
