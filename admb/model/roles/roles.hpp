#pragma once

#include <map>
#include <vector>

#include "admb/model/parameters.hpp"
#include "admb/model/roles/selector.hpp"

namespace admb {

/// One use of -fix, -free, -tie, -random or -sdreport. docs/roles.md explains each.
struct RoleRequest {
  enum class Kind { fix, free, tie, random, sdreport };

  Kind kind;
  std::vector<Selector> selectors;
};

/// Says, for every element of every parameter, what the current phase does with it. The template gives the default, and
/// requests change it. All that lays elements out in a vector or a file goes by this.
class Roles {
 public:
  enum class Use {
    held,       ///< It is fixed, or its phase has not come.
    estimated,  ///< It has a place in the minimiser's vector.
    integrated,
    tied  ///< It takes the value of an element that is estimated or integrated.
  };
  /// An element, by its position among its parameter's cells().
  struct Place {
    const initial_params* parameter;
    std::size_t index;

    bool operator==(const Place&) const = default;
  };
  /// What requests have said of an element. Those of a tie all have the same.
  struct Assignment {
    bool is_freed = false, is_random = false;
    std::optional<double> fixed_at;
    bool has_given_value = false;  ///< `fixed_at` is the user's, and not just the starting value.
    std::optional<Place> leader;   ///< The element of its tie that holds their value; it may be itself.
    int phase_of_tie = -1;         ///< The earliest in which the template estimates any of them.

    bool operator==(const Assignment&) const = default;
  };
  using Assignments = std::map<const initial_params*, std::vector<Assignment>>;

  /// Those of the template.
  Roles() = default;
  /// Gives the fixed and the tied their values. Throws, naming the selector, if a request cannot be met.
  explicit Roles(const std::vector<RoleRequest>& requests);

  [[nodiscard]] bool are_the_templates() const { return assigned_.empty(); }
  [[nodiscard]] bool changes(const initial_params& parameter) const { return assigned_.contains(&parameter); }
  [[nodiscard]] const Assignment& assignment_of(Place element) const;
  /// How many elements have been freed, or made random; a tie counts once.
  [[nodiscard]] std::size_t count_of(bool Assignment::*role) const;

  /// From which an element is estimated or integrated; negative if never.
  [[nodiscard]] int phase_of(Place element) const;
  /// The earliest of its elements'.
  [[nodiscard]] int phase_of(const initial_params& parameter) const;
  [[nodiscard]] bool is_random(Place element) const;
  /// Whether it takes its value from another element, in any phase.
  [[nodiscard]] bool follows_another(Place element) const;
  [[nodiscard]] Use use_of(Place element) const;
  /// Whether the current phase moves any of its elements.
  [[nodiscard]] bool moves(const initial_params& parameter) const;
  /// The cells of those of its elements that have this use.
  [[nodiscard]] std::vector<Cell*> cells_of(const initial_params& parameter, Use use) const;

  /// While this is on, elements that were made random are estimated as the template has them, with their density as a
  /// penalty, and those that were freed are held.
  void penalise_effects(bool penalises) { penalises_effects_ = penalises; }
  [[nodiscard]] bool penalises_effects() const { return penalises_effects_; }

  /// Once the estimated and integrated elements have their values, sets the fixed and the tied, and centres the dev
  /// vectors that have any. It adds the penalty of that centring.
  void complete_values(const prevariable& penalty) const;
  /// Throws if the model's own code has left an element at another value than the one that the user gave.
  void require_given_values() const;

  /// The dev vectors that are no longer centred, since they have random elements.
  [[nodiscard]] const std::vector<std::string>& uncentred() const { return uncentred_; }

 private:
  void centre(const initial_params& dev_vector, const prevariable& penalty) const;

  Assignments assigned_;
  std::vector<std::string> uncentred_;
  bool penalises_effects_ = false;
};

/// Those that are in force.
[[nodiscard]] Roles& roles();

/// a, v(1) or list[2](3)
[[nodiscard]] std::string name_of(Roles::Place element);

}  // namespace admb
