#include "admb/model/roles/assign.hpp"

#include <fmt/format.h>

#include <cmath>

#include "admb/base/error.hpp"

namespace admb {
namespace {

using Place = Roles::Place;

double low_of(const initial_params& parameter) { return parameter.is_bounded() ? parameter.minb : -HUGE_VAL; }
double high_of(const initial_params& parameter) { return parameter.is_bounded() ? parameter.maxb : HUGE_VAL; }

/// The objects of varsptr that a declared parameter consists of: itself, or the members of a list.
std::vector<const initial_params*> members_of(const std::string& name) {
  std::vector<const initial_params*> members;
  std::ranges::copy_if(initial_params::varsptr, std::back_inserter(members), [&](const initial_params* each) {
    const std::string_view label = each->label();
    return label.substr(0, label.find('[')) == name;
  });
  return members;
}

class RoleAssigner {
 public:
  /// Ties come first, since what is said of one of their elements holds for all.
  Roles::Assignments assign(const std::vector<RoleRequest>& requests) {
    for (const RoleRequest& request : requests) {
      for (const Selector& selector : request.selectors) {
        if (selector.setting && request.kind != RoleRequest::Kind::fix) throw selector.error("only -fix takes a value");
      }
      if (request.kind == RoleRequest::Kind::tie) tie(request.selectors);
    }
    for (const RoleRequest& request : requests) {
      for (const Selector& selector : request.selectors) {
        if (request.kind == RoleRequest::Kind::fix) fix(selector);
        if (request.kind == RoleRequest::Kind::free) mark(selector, &Roles::Assignment::is_freed);
        if (request.kind == RoleRequest::Kind::random) mark(selector, &Roles::Assignment::is_random);
      }
    }
    for (auto& [parameter, elements] : assigned_) {
      for (Roles::Assignment& each : elements) {
        if (each.leader) each = at(*each.leader);
      }
    }
    for (const RoleRequest& request : requests) {
      if (request.kind != RoleRequest::Kind::random) continue;
      for (const Selector& selector : request.selectors) warn_if_left_fixed(selector);
    }
    return std::move(assigned_);
  }

 private:
  Roles::Assignment& at(Place element) {
    return assigned_.try_emplace(element.parameter, element.parameter->size_count()).first->second[element.index];
  }
  double& value_at(Place element) {
    std::vector<Cell*>& cells = cells_[element.parameter];
    if (cells.empty()) cells = element.parameter->cells();
    return cells[element.index]->value;
  }
  Place leader_of(Place element) { return at(element).leader.value_or(element); }

  void mark(const Selector& selector, bool Roles::Assignment::*role) {
    for (const Place element : selected_elements(selector)) at(leader_of(element)).*role = true;
  }

  /// A random effect with a negative phase stays at its starting value, whether it is declared or named by a flag.
  void warn_if_left_fixed(const Selector& selector) {
    const auto is_left_fixed = [&](Place element) {
      const Roles::Assignment& role = at(element);
      return !role.is_freed && !role.fixed_at && (role.leader ? role.phase_of_tie : element.parameter->phase_start) < 0;
    };
    if (std::ranges::none_of(selected_elements(selector), is_left_fixed)) return;
    warn(
        fmt::format("the template fixes {}, with a negative phase, so -random leaves it fixed\nhint: name it in -free "
                    "as well, to integrate it out in the last phase",
                    selector.name));
  }

  void fix(const Selector& selector) {
    for (const Place element : selected_elements(selector)) {
      const Place leader = leader_of(element);
      const double low = low_of(*leader.parameter), high = high_of(*leader.parameter);
      if (selector.setting) {
        value_at(leader) = selector.number();
        if (value_at(leader) < low || value_at(leader) > high)
          throw selector.error(
              fmt::format("that is outside the bounds of {}, {} and {}", leader.parameter->label(), low, high));
        at(leader).has_given_value = true;
      }
      at(leader).fixed_at = value_at(leader);
    }
  }

  /// The selected elements in the order named, and then those that earlier ties join to them.
  std::vector<Place> members_of_tie(const std::vector<Selector>& selectors) {
    std::vector<Place> members;
    for (const Selector& selector : selectors)
      std::ranges::copy(selected_elements(selector), std::back_inserter(members));
    if (std::ranges::count(members, members[0]) == std::ssize(members))
      throw selectors[0].error("a tie needs two elements or more; name them all after one -tie, as in -tie q1,q2");
    std::vector<Place> joined;
    for (const Place member : members) {
      if (const std::optional<Place> leader = at(member).leader; leader && std::ranges::count(joined, *leader) == 0)
        joined.push_back(*leader);
    }
    for (const auto& [parameter, elements] : assigned_) {
      for (std::size_t i = 0; i < elements.size(); ++i) {
        if (elements[i].leader && std::ranges::count(joined, *elements[i].leader) > 0)
          members.push_back({parameter, i});
      }
    }
    return members;
  }

  /// The shared value must lie within the bounds of all. So it is held by an element whose own bounds say that, or
  /// else by a single number, whose bounds can be narrowed with no effect on any other.
  static Place choose_leader(const std::vector<Place>& members, const Selector& blamed) {
    double low = -HUGE_VAL, high = HUGE_VAL;
    for (const Place member : members) {
      low = std::max(low, low_of(*member.parameter));
      high = std::min(high, high_of(*member.parameter));
    }
    if (low > high) throw blamed.error("no value lies within the bounds of all the tied elements");
    for (const Place member : members) {
      if (low_of(*member.parameter) == low && high_of(*member.parameter) == high) return member;
    }
    for (const Place member : members) {
      if (!member.parameter->is_bounded() || member.parameter->size_count() > 1) continue;
      initial_params& narrowed = **std::ranges::find(initial_params::varsptr, member.parameter);
      narrowed.set_minb(low);
      narrowed.set_maxb(high);
      return member;
    }
    throw blamed.error(
        fmt::format("the tied arrays share only the values from {} to {}; give one of them those bounds", low, high));
  }

  void tie(const std::vector<Selector>& selectors) {
    const std::vector<Place> members = members_of_tie(selectors);
    Roles::Assignment shared{.leader = choose_leader(members, selectors[0])};
    const bool is_in_one_object =
        std::ranges::count(members, members[0].parameter, &Place::parameter) == std::ssize(members);
    for (const Place member : members) {
      if (member.parameter->is_centred() && !is_in_one_object) {
        throw selectors[0].error(
            fmt::format("{} is centred to a sum of zero, so its elements can be tied only to one another",
                        member.parameter->label()));
      }
      shared.is_random = shared.is_random || member.parameter->is_random();
      shared.phase_of_tie = earlier_phase(shared.phase_of_tie, member.parameter->phase_start);
    }
    for (const Place member : members) at(member) = shared;

    const double low = low_of(*shared.leader->parameter), high = high_of(*shared.leader->parameter);
    const auto start = std::ranges::find_if(
        members, [&](Place member) { return value_at(member) >= low && value_at(member) <= high; });
    value_at(*shared.leader) = start != members.end() ? value_at(*start) : (low + high) / 2;
  }

  Roles::Assignments assigned_;
  std::map<const initial_params*, std::vector<Cell*>> cells_;
};

}  // namespace

Roles::Assignments assign_roles(const std::vector<RoleRequest>& requests) { return RoleAssigner().assign(requests); }

std::vector<Place> selected_elements(const Selector& selector) {
  const Selection selection = select(selector, DeclaredAs::parameter);
  if (selection.object.role != DeclaredAs::parameter) {
    throw selector.error(
        fmt::format("{} is {}, not an init_ object or a random effect of PARAMETER_SECTION\nhint: "
                    "-names lists the parameters",
                    selector.name, selection.object.role == DeclaredAs::data ? "data" : "computed by the model"));
  }
  std::vector<Place> elements;
  auto next = selection.places.begin();
  std::size_t first = 0;
  for (const initial_params* member : members_of(selector.name)) {
    const std::size_t end = first + member->size_count();
    for (; next != selection.places.end() && *next < end; ++next) elements.push_back({member, *next - first});
    first = end;
  }
  return elements;
}

}  // namespace admb
