#pragma once

#include "admb/math/elementary.hpp"

/// Moving variables and arrays to and from one long vector, as a model does that runs a minimiser of its own. `next` is
/// the index in that vector at which to start, and moves on; ADMB passes it by const reference.
namespace admb {

/// Calls visit(element) for a single value, or for each of an array's, last index fastest. `limit` is how many to take
/// from the start of each innermost row, where -1 stands for all.
template <class X, class Visit>
void for_each_element(const X& x, const Visit& visit, int limit = -1) {
  if constexpr (std::is_base_of_v<prevariable, X>) {
    visit(prevariable(&x.cell()));
  } else if constexpr (!std::is_base_of_v<Storage, X>) {
    visit(const_cast<X&>(x));
  } else {
    constexpr bool is_vector = !std::is_base_of_v<Storage, std::decay_t<decltype(x(0))>>;
    const int last = is_vector && limit >= 0 && allocated(x) ? x.indexmin() + limit - 1 : x.indexmax();
    for (int i = x.indexmin(); i <= last; ++i) for_each_element(x(i), visit, limit);
  }
}

inline int take_index(const int& next) { return const_cast<int&>(next)++; }

}  // namespace admb

/// From the vector, divided by `scale`.
template <class X>
void set_value(const X& x, const dvar_vector& from, const int& next, double scale = 1) {
  admb::for_each_element(x, [&](prevariable each) { each = from(admb::take_index(next)) / scale; });
}
/// From the vector, through boundp.
template <class X>
void set_value(const X& x, const dvar_vector& from, const int& next, double low, double high,
               const prevariable& penalty, double scale = 1) {
  admb::for_each_element(
      x, [&](prevariable each) { each = boundp(from(admb::take_index(next)), low, high, penalty, scale); });
}

/// The inverses of those.
template <class X>
void set_value_inv(const X& x, const dvector& to, const int& next, double scale = 1) {
  admb::for_each_element(x, [&](const auto& each) { to(admb::take_index(next)) = scale * value(each); });
}
template <class X>
void set_value_inv(const X& x, const dvector& to, const int& next, double low, double high, double scale = 1) {
  admb::for_each_element(x, [&](const auto& each) { to(admb::take_index(next)) = boundpin(each, low, high, scale); });
}

/// The same for the first `count` elements of each innermost row.
template <class X>
void set_value_partial(const X& x, const dvar_vector& from, const int& next, int count) {
  admb::for_each_element(
      x, [&](const prevariable& each) { set_value(each, from, next); }, max(count, 0));
}
template <class X>
void set_value_partial(const X& x, const dvar_vector& from, const int& next, int count, double low, double high,
                       const prevariable& penalty) {
  admb::for_each_element(
      x, [&](const prevariable& each) { set_value(each, from, next, low, high, penalty); }, max(count, 0));
}
template <class X, class... Bounds>
void set_value_inv_partial(const X& x, const dvector& to, const int& next, int count, Bounds... bounds) {
  admb::for_each_element(
      x, [&](const auto& each) { set_value_inv(each, to, next, bounds...); }, max(count, 0));
}
template <class X>
int size_count_partial(const X& x, int count) {
  int total = 0;
  admb::for_each_element(
      x, [&](const auto& /*each*/) { ++total; }, max(count, 0));
  return total;
}

/// The same through an arctangent between two bounds.
template <class X>
void set_value_mc(const X& x, const dvar_vector& from, const int& next, double low, double high) {
  admb::for_each_element(x, [&](prevariable each) {
    each = low + (high - low) * (atan(from(admb::take_index(next))) / std::acos(-1.0) + 0.5);
  });
}
template <class X>
void set_value_inv_mc(const X& x, const dvector& to, const int& next, double low, double high) {
  admb::for_each_element(x, [&](const auto& each) {
    to(admb::take_index(next)) = std::tan(std::acos(-1.0) * ((value(each) - low) / (high - low) - 0.5));
  });
}

/// Plain numbers, to and from the vector.
template <class X>
void copy_value_to_vector(const X& x, const dvector& to, const int& next) {
  set_value_inv(x, to, next);
}
template <class X>
void restore_value_from_vector(const X& x, const dvector& from, const int& next) {
  admb::for_each_element(x, [&](auto&& each) { each = from(admb::take_index(next)); });
}
template <class X>
void copy_value_from_vector(const X& x, const dvector& from, const int& next) {
  restore_value_from_vector(x, from, next);
}
