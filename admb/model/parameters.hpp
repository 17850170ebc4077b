#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "admb/model/declared.hpp"

/// A declared parameter, of any shape, and through its static members the list of them all. The minimiser works on
/// internal values x, from which bounds and scale factors make the values that the model sees.
class initial_params {
 public:
  static std::vector<initial_params*> varsptr;
  static int num_initial_params, current_phase, max_number_phases;
  static int sd_phase, mc_phase, mceval_phase;

  /// How many elements, and how many objects, are estimated in the current phase.
  static int nvarcalc();
  static int num_active_calc();
  /// Makes the current phase's parameters active, and fills x with their internal values.
  static void xinit(const dvector& x);
  /// Makes none active, as before the first phase.
  static void deactivate_all();
  /// Sets them from internal values, and returns the penalty of their bounds.
  static dvariable reset(const dvar_vector& x);
  /// Their natural values, to or from x, starting at index `next`, which moves on.
  static void copy_all_values(const dvector& x, const int& next);
  static void restore_all_values(const dvector& x, const int& next);
  /// Writes the current phase's .par and .bar files.
  static void save();
  /// ".rep" in the last phase, and ".r01" and so on before it.
  static adstring get_reportfile_name();
  /// Whether random effects count among the parameters in all of the above, or are left to be integrated out.
  static void set_active_random_effects() { effects_are_parameters_ = true; }
  static void set_inactive_random_effects() { effects_are_parameters_ = false; }
  static bool effects_are_parameters() { return effects_are_parameters_; }

  /// As nvarcalc() and xinit(), for the parameters of every phase.
  static int nvarcalc_all();
  static void xinit_all(const dvector& x);
  /// Fills `slopes` with d(natural value) / dx at the internal values x, and returns how many there are.
  static int stddev_scale(const dvector& slopes, const dvector& x);

  /// As reset(), xinit(), copy_all_values() and restore_all_values(), for this parameter alone.
  void set_value(const dvar_vector& x, const int& next, const prevariable& penalty) const;
  void set_value_inv(const dvector& x, const int& next) const;
  void copy_value_to_vector(const dvector& x, const int& next) const;
  void restore_value_from_vector(const dvector& x, const int& next) const;
  /// Writes its values as in a .par file.
  void save_value(const std::ostream& out, int digits = 12) const;

  [[nodiscard]] virtual const char* label() const = 0;
  [[nodiscard]] virtual admb::Value contents() const = 0;
  [[nodiscard]] int size_count() const { return static_cast<int>(admb::element_count(contents())); }
  [[nodiscard]] virtual bool is_random() const { return false; }
  /// These two go by the template alone. admb::roles() knows what flags have changed.
  [[nodiscard]] bool is_in_phase() const { return phase_start >= 0 && phase_start <= current_phase; }
  [[nodiscard]] bool is_estimated() const { return is_in_phase() && (effects_are_parameters_ || !is_random()); }
  [[nodiscard]] bool is_active() const { return active_; }
  [[nodiscard]] bool is_bounded() const { return mapping_ != Mapping::plain; }
  void set_active(bool is_active) { active_ = is_active; }
  /// From which any of its elements is estimated, by the template or by its role.
  [[nodiscard]] int get_phase_start() const;
  void set_phase_start(int phase);
  [[nodiscard]] double get_minb() const { return minb; }
  [[nodiscard]] double get_maxb() const { return maxb; }
  void set_minb(double low) { minb = low; }
  void set_maxb(double high) { maxb = high; }
  /// The internal value becomes `factor` times what it would be. 0 stands for none.
  void set_scalefactor(double factor) { scalefactor = factor; }
  [[nodiscard]] double get_scalefactor() const { return scalefactor; }
  /// Only before it is declared.
  void set_initial_value(const admb::Value& start) { start_ = start; }
  /// That value, if it is one number, and otherwise 0.
  [[nodiscard]] double get_initial_value() const { return start_ && start_->rank() == 0 ? start_->cell().value : 0; }

  /// Its elements, last index fastest.
  [[nodiscard]] std::vector<admb::Cell*> cells() const;
  [[nodiscard]] bool is_centred() const { return mapping_ == Mapping::centred; }
  void stop_centring() { mapping_ = Mapping::bounded; }
  /// This times the square of the mean that centring takes off is added to the penalty.
  static constexpr double centring_weight = 10000;
  /// The scale factor that is in force.
  [[nodiscard]] double scale() const { return scalefactor == 0 || is_centred() ? 1 : scalefactor; }
  /// The x that gives this natural value.
  [[nodiscard]] double internal_value(double natural) const;
  /// d(natural value) / dx at an internal value.
  [[nodiscard]] double slope(double x) const;

  int phase_start = 1;
  double minb = 0, maxb = 0, scalefactor = 0;

 protected:
  enum class Mapping { plain, bounded, centred };

  initial_params() = default;
  initial_params(const initial_params&) = default;
  initial_params& operator=(const initial_params&) = default;
  ~initial_params() = default;

  /// Takes the bounds and the phase, finds the starting values, and joins the list.
  void enrol(Mapping mapping, const admb::Value* arguments, std::size_t count);
  /// Where a single value lives, since contents() gives only a copy of one. Null for an array.
  [[nodiscard]] virtual admb::Cell* single() const = 0;

 private:
  void find_starting_values();
  void read_starting_values();
  void take_declared_start();
  [[nodiscard]] dvar_vector natural_from(const dvar_vector& x, const prevariable& penalty) const;
  void set_from(const dvar_vector& x, const prevariable& penalty) const;

  static bool effects_are_parameters_;
  std::optional<admb::Value> start_;
  Mapping mapping_ = Mapping::plain;
  bool active_ = false;
};

/// Whether a parameter is being estimated.
inline bool active(const initial_params& parameter) { return parameter.is_active(); }

namespace admb {

/// init_number, init_vector and so on: the bounds of R levels, then a phase.
template <int R>
class Parameter : public Declared<ArrayOf<Cell, R>>, public initial_params {
  using Base = Declared<ArrayOf<Cell, R>>;

 public:
  static constexpr int rank = R;
  using Base::operator=;
  using initial_params::size_count;
  Parameter() = default;
  Parameter(const Parameter&) = default;
  ~Parameter() = default;
  Parameter& operator=(const Parameter& other) {
    Base::operator=(other);
    return *this;
  }
  /// A single value that lives in a vector.
  explicit Parameter(Cell* element) : Base(Elsewhere{element}) {}
  ADMB_DECLARABLE(DeclaredAs::parameter)

  [[nodiscard]] const char* label() const override { return Base::label(); }
  [[nodiscard]] Value contents() const override { return *this; }

  void set_up(const char* name, const Value* arguments, std::size_t count) {
    this->name_ = name;
    const std::size_t used = take_shape(*this, name, arguments, count);
    enrol(mapping(), arguments + used, count - used);
  }

 private:
  [[nodiscard]] virtual Mapping mapping() const { return Mapping::plain; }
  [[nodiscard]] Cell* single() const override {
    if constexpr (R == 0) {
      return &this->cell();
    } else {
      return nullptr;
    }
  }
};

/// init_bounded_number and so on: a low and a high bound come before the phase.
template <int R>
class Bounded : public Parameter<R> {
 public:
  using Parameter<R>::Parameter;
  using Parameter<R>::operator=;

 private:
  [[nodiscard]] initial_params::Mapping mapping() const override { return initial_params::Mapping::bounded; }
};

/// Parameters that each have their own bounds, shape and phase, under `levels` indices. An argument that is an array
/// gives each its own. It works as the array that holds them, but converts to a copy of that, as in ADMB.
template <class Member, int levels = 1>
class ParameterList : public Array<Cell, Member::rank + levels>, public NameTag {
  using Whole = Array<Cell, Member::rank + levels>;
  using Element = std::conditional_t<levels == 1, Member, ParameterList<Member, 1>>;

 public:
  ADMB_DECLARABLE(DeclaredAs::parameter)

  Element& operator()(int i) const { return (*members_)[this->offset(i)]; }
  Element& operator[](int i) const { return (*this)(i); }
  template <class... Indices>
  decltype(auto) operator()(int i, int j, Indices... rest) const {
    if constexpr (Member::rank + levels == 1) {
      return this->sub(i, j);
    } else {
      return (*this)(i)(j, rest...);
    }
  }
  operator ArrayOf<Cell, Member::rank + levels>() const {
    ArrayOf<Cell, Member::rank + levels> copy;
    copy.allocate(*this);
    return copy = static_cast<const Whole&>(*this);
  }

  void set_initial_value(const Value& start) { start_ = start; }
  [[nodiscard]] ArrayOf<double, levels> get_scalefactor() const {
    ArrayOf<double, levels> factors(this->indexmin(), this->indexmax());
    for (int i = this->indexmin(); i <= this->indexmax(); ++i) factors(i) = (*this)(i).get_scalefactor();
    return factors;
  }
  void set_scalefactor(const Value& factors) {
    for (int i = this->indexmin(); i <= this->indexmax(); ++i) {
      if constexpr (levels == 1) {
        (*this)(i).set_scalefactor(factors.at(i).cell().value);
      } else {
        (*this)(i).set_scalefactor(factors.at(i));
      }
    }
  }

  void set_up(const char* name, const Value* arguments, std::size_t count) {
    name_ = name;
    // A matrix alone gives a row of bounds and phase for each.
    const bool is_table = count == 1 && arguments[0].rank() == 2;
    const int skipped = is_table ? 0 : 2;
    Whole::allocate(is_table ? Value(arguments[0].storage().indexmin()) : arguments[0],
                    is_table ? Value(arguments[0].storage().indexmax()) : arguments[1]);
    members_ = std::make_shared<std::deque<Element>>();
    for (int i = this->indexmin(); i <= this->indexmax(); ++i) {
      std::vector<Value> own;
      for (std::size_t k = skipped; k < count; ++k) own.push_back(arguments[k].at(i));
      Element& member = add_member(i);
      if (start_) member.set_initial_value(start_->at(i));
      member.set_up((name + ("[" + std::to_string(i) + "]")).c_str(), own.data(), own.size());
      if constexpr (Member::rank + levels > 1) Whole::operator()(i).shallow_copy(member);
    }
  }

 private:
  Element& add_member(int i) {
    if constexpr (Member::rank + levels == 1) {
      return members_->emplace_back(this->begin() + this->offset(i));
    } else {
      return members_->emplace_back();
    }
  }

  std::shared_ptr<std::deque<Element>> members_;
  std::optional<Value> start_;
};

}  // namespace admb

using param_init_number = admb::Parameter<0>;
using param_init_vector = admb::Parameter<1>;
using param_init_matrix = admb::Parameter<2>;
using param_init_d3array = admb::Parameter<3>;
using param_init_bounded_number = admb::Bounded<0>;
using param_init_bounded_vector = admb::Bounded<1>;
using param_init_bounded_matrix = admb::Bounded<2>;
using param_init_number_vector = admb::ParameterList<param_init_number>;
using param_init_vector_vector = admb::ParameterList<param_init_vector>;
using param_init_matrix_vector = admb::ParameterList<param_init_matrix>;
using param_init_bounded_number_vector = admb::ParameterList<param_init_bounded_number>;
using param_init_bounded_vector_vector = admb::ParameterList<param_init_bounded_vector>;
using param_init_bounded_matrix_vector = admb::ParameterList<param_init_bounded_matrix>;
using param_init_bounded_number_matrix = admb::ParameterList<param_init_bounded_number, 2>;

/// A bounded vector that the model sees with its mean taken off. That mean is penalised.
class param_init_bounded_dev_vector : public param_init_bounded_vector {
 public:
  using param_init_bounded_vector::operator=;

 private:
  [[nodiscard]] Mapping mapping() const override { return Mapping::centred; }
};
