#pragma once

#include <initializer_list>
#include <string>
#include <vector>

#include "admb/arrays/array_io.hpp"
#include "admb/model/ad_comm.hpp"

/// What a template's declarations make, other than parameters. A translated model calls x.declare("x", {bounds}).
namespace admb {

using Arguments = std::initializer_list<Value>;

/// The file that declarations read. Throws if the model has set ad_comm::global_datafile to null.
[[nodiscard]] cifstream& data_file();

/// Follows each declaration of DATA_SECTION, with its name, and each stretch of code there, with "".
void follow_data(const char* declared);

/// Ends a FUNCTION that has come to its end with no value to return.
[[noreturn]] void refuse_missing_return(const char* function);

/// Gives `array` the bounds among the first 2 * rank arguments, and returns how many arguments that took.
std::size_t take_shape(const Value& array, const char* name, const Value* arguments, std::size_t count);
/// These read from the data file. Numbers that it wholly lacks are NaN, so that a model which uses them cannot fit.
double read_number(const char* name);
void read_data(const Value& array, const char* name, const Value* arguments, std::size_t count);

/// ADMB's way to declare by hand: x.allocate(bounds..., "name"), where the name may be left out.
class Allocation {
 public:
  template <class... Words>
  explicit Allocation(const Words&... words) {
    (add(words), ...);
  }

  const char* name = "";
  std::vector<Value> arguments;

 private:
  void add(const char* word) { name = word; }
  void add(const Value& word) { arguments.push_back(word); }
};

enum class DeclaredAs : std::uint8_t { data, working_variable, parameter, objective };

/// Keeps an object in the list of declared objects while it lasts. A copy of the object is not in the list.
class Listing {
 public:
  Listing() = default;
  Listing(const Listing& /*other*/) {}
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it copies nothing.
  Listing& operator=(const Listing& /*other*/) { return *this; }
  ~Listing();

  template <class Object>
  void enter(const char* name, DeclaredAs role, const Object& object) {
    const void* single = nullptr;
    Kind kind = Kind::variable;
    if constexpr (std::is_base_of_v<prevariable, Object>) {
      single = &object.cell();
    } else if constexpr (std::is_arithmetic_v<Object>) {
      single = &object;
      kind = kind_of<Object>;
    }
    enter(name, role, &object, [](const void* address) { return Value(*static_cast<const Object*>(address)); });
    if (single != nullptr) note_single(single, kind);
  }

 private:
  void enter(const char* name, DeclaredAs role, const void* object, Value (*value_of)(const void*));

  /// Where its one value lives.
  void note_single(const void* address, Kind kind) const;

  std::size_t number_ = 0;
};

/// So that an index error can name an array that no section declares: for each line of the template that indexes some,
/// ";LINE:NAME or NAME". Translated models set it.
extern const char* local_arrays_by_line;

/// Both ways to declare an object, for a NameTag that has set_up().
#define ADMB_DECLARABLE(role)                                                          \
  void declare(const char* name, admb::Arguments arguments) {                          \
    this->listing_.enter(name, role, *this);                                           \
    set_up(name, arguments.begin(), arguments.size());                                 \
  }                                                                                    \
  template <class... Words>                                                            \
  void allocate(Words... words) {                                                      \
    const admb::Allocation allocation(words...);                                       \
    this->listing_.enter(allocation.name, role, *this);                                \
    set_up(allocation.name, allocation.arguments.data(), allocation.arguments.size()); \
  }

class NameTag {
 public:
  [[nodiscard]] const char* label() const { return name_.c_str(); }
  [[nodiscard]] adstring get_name() const { return name_; }

 protected:
  std::string name_;
  Listing listing_;
};

/// A working array or variable, which starts at zero.
template <class Base>
class Declared : public Base, public NameTag {
 public:
  using Base::Base;
  using Base::operator=;
  Declared() = default;
  Declared(const Declared&) = default;
  ~Declared() = default;
  /// Takes the values; the name stays.
  Declared& operator=(const Declared& other) {
    Base::operator=(other);
    return *this;
  }
  ADMB_DECLARABLE(Value(*this).kind() == Kind::variable ? DeclaredAs::working_variable : DeclaredAs::data)

 protected:
  void set_up(const char* name, const Value* arguments, std::size_t count) {
    name_ = name;
    take_shape(static_cast<const Base&>(*this), name, arguments, count);
  }
};

/// An array from the data file.
template <class Base>
class Data : public Declared<Base> {
 public:
  using Declared<Base>::operator=;
  ADMB_DECLARABLE(DeclaredAs::data)

 private:
  void set_up(const char* name, const Value* arguments, std::size_t count) {
    this->name_ = name;
    read_data(*this, name, arguments, count);
  }
};

/// A number from the data file.
template <class T>
class DataNumber : public NameTag {
 public:
  void allocate(const char* name = "") { declare(name, {}); }
  void declare(const char* name, Arguments /*none*/) {
    name_ = name;
    listing_.enter(name, DeclaredAs::data, val);
    if constexpr (std::is_same_v<T, int>) {
      val = admb::data_file().integer({name});
    } else {
      val = read_number(name);
    }
  }

  /// Takes a number from the model, and not from the file.
  template <class Number, If<std::is_arithmetic_v<Number>> = 0>
  void allocate(Number number, const char* name = "") {
    name_ = name;
    val = static_cast<T>(number);
  }
  void initialize() { val = 0; }
  [[nodiscard]] T& value() const { return val; }

  operator T&() const { return val; }
  DataNumber& operator=(T number) {
    val = number;
    return *this;
  }

  mutable T val = 0;
};

/// ADMB's static arrays of pointers, and their counts, as views of the list that a function gives.
template <auto list>
struct ListAt {
  auto* operator[](std::size_t i) const { return list().at(i); }
};
template <auto list>
struct SizeOf {
  operator int() const { return static_cast<int>(list().size()); }
};

/// An array or variable whose standard errors are reported. After they are known, `sd` holds them.
class Reported {
 public:
  /// All that have been declared, in order.
  static std::vector<Reported*>& all();

  [[nodiscard]] virtual const char* reported_name() const = 0;
  [[nodiscard]] virtual Value reported_value() const = 0;
  /// Takes as many standard errors as it has elements, and returns what is left.
  virtual const double* take_errors(const double* errors) = 0;

  // ADMB's names. `next` is the index at which to start in the vector, and moves on.

  static constexpr ListAt<all> stddevptr{};
  static constexpr SizeOf<all> num_stddev_params{};
  /// How many elements are reported.
  static int num_stddev_calc();
  static void copy_all_values(const dvector& to, const int& next);
  static void get_all_sd_values(const dvector& errors, const int& next);
  [[nodiscard]] const char* label() const { return reported_name(); }
  [[nodiscard]] int size_count() const { return static_cast<int>(element_count(reported_value())); }
  void copy_value_to_vector(const dvector& to, const int& next) const;
  void get_sd_values(const dvector& errors, const int& next);

 protected:
  ~Reported() = default;
};

template <int R>
class Report : public Declared<ArrayOf<Cell, R>>, public Reported {
 public:
  using Declared<ArrayOf<Cell, R>>::operator=;
  using NameTag::label;
  using Reported::size_count;
  Report() = default;
  Report(const Report&) = default;
  ~Report() = default;
  Report& operator=(const Report& other) {
    Declared<ArrayOf<Cell, R>>::operator=(other);
    return *this;
  }
  ADMB_DECLARABLE(DeclaredAs::working_variable)

  ArrayOf<double, R> sd{};

 private:
  void set_up(const char* name, const Value* arguments, std::size_t count) {
    Declared<ArrayOf<Cell, R>>::set_up(name, arguments, count);
    if constexpr (R > 0) sd.allocate(*this);
    all().push_back(this);
  }
  [[nodiscard]] const char* reported_name() const override { return this->label(); }
  [[nodiscard]] Value reported_value() const override { return *this; }
  const double* take_errors(const double* errors) override {
    if constexpr (R == 0) {
      sd = *errors++;
    } else {
      sd.allocate(*this);
      sd.generate([&] { return *errors++; });
    }
    return errors;
  }
};

}  // namespace admb

using data_int = admb::DataNumber<int>;
using data_number = admb::DataNumber<double>;
using data_vector = admb::Data<dvector>;
using data_ivector = admb::Data<ivector>;
using data_matrix = admb::Data<dmatrix>;
using data_imatrix = admb::Data<imatrix>;
using data_3array = admb::Data<d3_array>;
using data_3iarray = admb::Data<i3_array>;
using data_4array = admb::Data<d4_array>;
using data_4iarray = admb::Data<i4_array>;
using data_5array = admb::Data<d5_array>;
using data_6array = admb::Data<d6_array>;
using data_7array = admb::Data<d7_array>;
using named_dvariable = admb::Declared<dvariable>;
#define ADMB_NAMED(name, T, R) using named_##name = admb::Declared<name>;
ADMB_CONTAINERS(ADMB_NAMED)
#undef ADMB_NAMED
using named_adstring = adstring;
using named_line_adstring = line_adstring;
using named_adstring_array = adstring_array;
using model_name_tag = admb::NameTag;
/// ADMB 13.2 takes these declarations, but enforces no constraint.
using equality_constraint_vector = named_dvar_vector;
using inequality_constraint_vector = named_dvar_vector;
using stddev_params = admb::Reported;
using param_stddev_number = admb::Report<0>;
using param_stddev_vector = admb::Report<1>;
using param_stddev_matrix = admb::Report<2>;

/// The reported numbers whose likelihood can be profiled.
class likeprof_params : public param_stddev_number {
 public:
  using param_stddev_number::operator=;
  void set_stepnumber(int steps) { steps_ = steps; }
  void set_stepsize(double standard_errors) { step_size_ = standard_errors; }
  [[nodiscard]] int get_stepnumber() const { return steps_; }
  [[nodiscard]] double get_stepsize() const { return step_size_; }
  [[nodiscard]] dvariable variable() const { return *this; }
  [[nodiscard]] double get_value() const { return value(*this); }
  [[nodiscard]] double get_sigma() const { return sd; }

  static std::vector<likeprof_params*> all_profiled();
  static constexpr admb::ListAt<all_profiled> likeprofptr{};
  static constexpr admb::SizeOf<all_profiled> num_likeprof_params{};

 private:
  int steps_ = 8;
  double step_size_ = 0.5;
};

class param_likeprof_number : public likeprof_params {
 public:
  using likeprof_params::operator=;
};

class data_adstring : public adstring {
 public:
  using adstring::operator=;
  void allocate(const char* name = "") { *this = adstring(admb::data_file().word({name})); }
  void declare(const char* name, admb::Arguments /*none*/) { allocate(name); }
};

class data_line_adstring : public line_adstring {
 public:
  using line_adstring::operator=;
  void allocate(const char* name = "") { *this = adstring(admb::data_file().line({name})); }
  void declare(const char* name, admb::Arguments /*none*/) { allocate(name); }
};

using init_adstring = data_adstring;
using init_line_adstring = data_line_adstring;

class data_adstring_array : public adstring_array {
 public:
  void allocate(int first, int last, const char* name = "");
  /// The file gives their number first.
  void allocate(const char* name = "") { allocate(1, admb::data_file().integer({name}), name); }
};

/// What a model minimises.
class objective_function_value : public named_dvariable {
 public:
  using named_dvariable::operator=;
  void allocate(const char* name = "") { declare(name, {}); }
  void declare(const char* name, admb::Arguments /*none*/) {
    name_ = name;
    listing_.enter(name, admb::DeclaredAs::objective, *this);
    pobjfun = this;
  }

  static objective_function_value* pobjfun;
  /// The largest gradient component at the end of the last phase.
  static double gmax;
};
