#pragma once

#include <map>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

/// The translator: a template's text in, C++ out.
namespace admb::tpl {

/// A fault in a template or a kernel file, at a line counted from 1.
class SyntaxError : public std::runtime_error {
 public:
  SyntaxError(int line, const std::string& text) : std::runtime_error(text), line(line) {}
  int line;
};

/// One line of C++, or what is left of one.
struct CodeLine {
  int line;
  std::string text;
};
using Code = std::vector<CodeLine>;

/// What a declarator's word stands for; declarators.cpp has the table.
struct Declarator {
  enum class Setup {
    none,     ///< A plain member.
    declare,  ///< x.declare("x", {arguments})
    strings,  ///< x.allocate(arguments)
    named_strings,
    table,
    parameter,  ///< As `declare`; it may also be given a starting value.
    objective,
    prior,   ///< As `declare`; the model's evaluate_M() gives it its matrix.
    object,  ///< !!CLASS: a pointer named pad_x.
    factor,  ///< A vector of parameters named x_levels, and a factor x that picks from it.
    befriend
  };
  std::string type;
  Setup setup;
  int least_arguments = 0, most_arguments = 0;
  /// Whether a library's caller gives its values, and gets them back: the dll_ forms.
  bool is_argument = false;
};

struct Declaration {
  int line;
  Declarator declarator;
  std::string name, arguments;
};

/// Declarations and embedded code, in their order.
using Declarations = std::vector<std::variant<Declaration, CodeLine>>;

struct Function {
  int line;
  std::string result, name, parameters;
  Code body;
  bool is_separable = false;
};

/// A name and its value, in INITIALIZATION_SECTION or RUNTIME_SECTION.
struct Setting {
  int line;
  std::string name, value;
};

struct Template {
  Declarations data, parameters;
  std::vector<Setting> starting_values, runtime;
  /// The sections that hold only C++, by their names less _SECTION.
  std::map<std::string, Code, std::less<>> sections;
  std::vector<Function> functions;
  /// Members that the model defines elsewhere.
  std::vector<Function> declared_functions;
  /// The string literals that look like flags of the command line, as "-fix" does.
  std::set<std::string> flags;
};

/// Reads a template with any line ends. Throws SyntaxError.
[[nodiscard]] Template parse(std::string_view text);

/// Throws SyntaxError, suggesting a near miss, if the section has no such declarator.
[[nodiscard]] Declarator find_declarator(std::string_view word, bool in_data_section, int line);

struct Translation {
  std::string header, source;  ///< MODEL.htp and MODEL.cpp
};

/// `file` is the template's name in messages. `prelude` is C++ to go before the model's own. Throws SyntaxError.
[[nodiscard]] Translation generate(const Template& model, const std::string& file, const std::string& header_name,
                                   const std::string& prelude);

}  // namespace admb::tpl
