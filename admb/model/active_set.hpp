#pragma once

#include <string>
#include <vector>

#include "admb/model/roles/roles.hpp"
#include "admb/objective/objective.hpp"

namespace admb {

/// The elements of one parameter that have one use in the current phase.
struct ParameterPart {
  const initial_params* parameter;
  std::vector<Cell*> cells;
};
/// The parts that are not empty, in the order declared.
[[nodiscard]] std::vector<ParameterPart> parts_that_are(Roles::Use use);

/// The elements that the current phase estimates, in the order of the minimiser's vector.
class ActiveSet {
 public:
  struct Element {
    const initial_params* parameter;
    const Cell* cell;
    std::string name;   ///< a, v(1), m(1,2) or nv[1]
    std::size_t index;  ///< Among the parameter's cells.
    bool is_random;     ///< By its declaration or by its role.

    [[nodiscard]] Roles::Place place() const { return {parameter, index}; }
    /// a, v[1], m[1,2] or nv[1]
    [[nodiscard]] std::string name_in_r() const { return in_r_notation(name); }
  };

  /// Whatever their use.
  [[nodiscard]] static std::vector<Element> elements_of(const initial_params& parameter);
  [[nodiscard]] static std::vector<Element> elements_that_are(Roles::Use use);

  /// Makes the current phase's parameters active.
  ActiveSet();

  [[nodiscard]] const std::vector<Element>& elements() const { return elements_; }
  [[nodiscard]] std::vector<std::string> names() const;
  [[nodiscard]] Eigen::Index size() const { return start_.size(); }
  /// The internal values that they had when it was made.
  [[nodiscard]] const Vector& start() const { return start_; }
  /// The values that the model sees now.
  [[nodiscard]] Vector natural_values() const;
  /// d(natural value) / dx for each.
  [[nodiscard]] Vector slopes(const Vector& x) const;

 private:
  std::vector<Element> elements_;
  Vector start_;
};

/// Gives the current phase's parameters these natural values, and returns their internal ones.
[[nodiscard]] Vector internal_values(const Vector& natural);

[[nodiscard]] dvector to_dvector(const Vector& x);

}  // namespace admb
