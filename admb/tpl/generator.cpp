#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <utility>

#include "admb/tpl/code_writer.hpp"
#include "admb/tpl/optimisation.hpp"
#include "admb/tpl/syntax.hpp"

namespace admb::tpl {
namespace {

using Setup = Declarator::Setup;

/// The sections that become a virtual function of their own.
struct Hook {
  const char *section, *function;
};
constexpr std::array hooks{Hook{"PRELIMINARY_CALCS", "preliminary_calculations"},
                           Hook{"BETWEEN_PHASES", "between_phases_calculations"}, Hook{"FINAL", "final_calcs"}};

/// The sections of `x ~ density(...)` statements, with the function and the running total of each.
struct Tally {
  const char *section, *function, *total;
};
constexpr std::array tallies{Tally{"PRIORS", "priorsfunction", "prior_function_value"},
                             Tally{"LIKELIHOOD", "likelihoodfunction", "likelihood_function_value"}};

std::vector<Declaration> declarations_in(const Declarations& section) {
  std::vector<Declaration> found;
  for (const auto& item : section) {
    if (const auto* declaration = std::get_if<Declaration>(&item)) found.push_back(*declaration);
  }
  return found;
}

const char* unoptimised_if(bool condition) { return condition ? "ADMB_UNOPTIMISED " : ""; }

/// The attribute of a section that runs once, or once a phase.
const char* attribute_of(const Code& section) { return unoptimised_if(is_long(section) || is_mostly_output(section)); }

const char* attribute_of(const Declarations& section) {
  Code code;
  for (const auto& item : section) {
    if (const auto* line = std::get_if<CodeLine>(&item)) code.push_back(*line);
  }
  return unoptimised_if(is_long(code, section.size() - code.size()));
}

/// An `int` or a `number` of DATA_SECTION.
bool is_plain_number(const Declarator& declarator) {
  return declarator.setup == Setup::none && (declarator.type == "int" || declarator.type == "double");
}

std::string without_defaults(std::string_view parameters) {
  std::vector<std::string_view> bare = split_at_commas(parameters);
  for (std::string_view& parameter : bare) parameter = parameter.substr(0, Masker().mask(parameter).find('='));
  return fmt::format("{}", fmt::join(bare, ", "));
}

/// What stops a function that returns a value on some paths, when it takes another. One that never does is left for the
/// compiler to report.
std::string ending_of(const Function& function) {
  Masker masker;
  const auto returns = [&](const CodeLine& line) { return contains_word(masker.mask(line.text), "return"); };
  const bool is_void = function.result.ends_with("void");
  if (is_void || std::ranges::none_of(function.body, returns)) return "";
  return fmt::format("admb::refuse_missing_return({});", literal(function.name));
}

/// The C type through which a library's caller passes a dll_ object.
const char* argument_type(const Declarator& declarator) {
  if (declarator.type == "adstring") return "char**";
  return declarator.type == "int" || declarator.type == "named_imatrix" ? "int*" : "double*";
}

/// Turns `x ~ g(a, b)` into `total += g(x, a, b)`.
CodeLine expand_tilde(CodeLine code, const char* total) {
  const std::string masked = Masker().mask(code.text);
  for (std::size_t tilde = masked.size(); tilde > 0 && (tilde = masked.rfind('~', tilde - 1)) != std::string::npos;) {
    const std::size_t open = masked.find('(', tilde);
    std::size_t start = tilde;
    for (int depth = 0; start > 0; --start) {
      const char c = masked[start - 1];
      const bool ends_head =
          depth == 0 && c == ')' && !first_word(std::string_view(masked).substr(start)).empty();  // for (...) x
      depth += c == ')' ? 1 : c == '(' ? -1 : 0;
      if (ends_head || depth < 0 || c == ';' || c == '{' || c == '}') break;
    }
    if (first_word(std::string_view(masked).substr(start)) == "else") start = masked.find("else", start) + 4;
    const std::string subject(trimmed(std::string_view(code.text).substr(start, tilde - start)));
    if (open == std::string::npos || subject.empty() || subject.ends_with('=')) continue;  // C++'s own ~
    const bool has_arguments = !trimmed(std::string_view(masked).substr(open + 1)).starts_with(')');
    code.text.replace(start, open + 1 - start,
                      fmt::format(" {} += {}({}{}", total, trimmed(masked.substr(tilde + 1, open - tilde - 1)), subject,
                                  has_arguments ? ", " : ""));
  }
  return code;
}

class Generator {
 public:
  Generator(const Template& model, const std::string& file) : model_(model), file_(file), out_(file) {
    for (const Declarations* section : {&model.data, &model.parameters}) {
      for (const Declaration& each : declarations_in(*section)) {
        if (each.declarator.setup == Setup::object) objects_.push_back(each);
        if (each.declarator.setup == Setup::parameter) parameters_.insert(each.name);
        if (each.declarator.setup == Setup::factor) parameters_.insert(each.name + "_levels");
        if (each.declarator.is_argument) arguments_.push_back(each);
        if (each.declarator.setup == Setup::prior) add_prior(each);
        if (each.declarator.setup != Setup::objective) continue;
        if (!objective_.empty())
          throw SyntaxError(each.line, fmt::format("{} is the objective_function_value already", objective_));
        objective_ = each.name;
      }
    }
    if (objective_.empty())
      throw SyntaxError(
          1, "PARAMETER_SECTION must declare an objective_function_value, as in \"objective_function_value f\"");
  }

  std::string header() {
    out_.write("// Translated from a template; changes here will be lost.\n#pragma once\n#include <contrib.h>\n");
    out_.write(unoptimised_definition);
    // GCC takes a constructor's attributes only from its declaration.
    out_.write(fmt::format(
        "class model_data : public ad_comm {{\n public:\n  {}[[gnu::cold]] model_data(int argc, char* argv[]);",
        attribute_of(model_.data)));
    write_members(model_.data, "model_data");
    out_.write("};\n\nclass model_parameters : public model_data, public function_minimizer {\n public:");
    out_.write(
        fmt::format("  {}[[gnu::cold]] model_parameters(int argc, char* argv[]);", attribute_of(model_.parameters)));
    out_.write(
        "  void userfunction() override;\n  void set_runtime() override;\n  void report(const dvector& gradients) "
        "override;");
    for (const Hook& hook : hooks) out_.write(fmt::format("  void {}() override;", hook.function));
    for (const Tally& tally : tallies)
      out_.write(fmt::format("  void {}();\n  dvariable {};", tally.function, tally.total));
    write_members(model_.parameters, "model_parameters");
    for (const auto* list : {&model_.functions, &model_.declared_functions}) {
      for (const Function& f : *list) out_.write(fmt::format("  {} {}({});", f.result, f.name, f.parameters), f.line);
    }
    out_.write("};");
    return out_.take();
  }

  std::string source(const std::string& header_name, const std::string& prelude) {
    out_.write("// Translated from a template; changes here will be lost.\n#include <contrib.h>\n" + prelude);
    for (const CodeLine& line : code_of("GLOBALS")) out_.copy(line);
    out_.write(fmt::format("#include \"{}\"\n", header_name));

    out_.write("model_data::model_data(int argc, char* argv[]) : ad_comm(argc, argv) {");
    write_declarations(model_.data);
    out_.write(
        "model_parameters::model_parameters(int argc, char* argv[]) : model_data(argc, argv) "
        "{\nadmb::follow_data(\"\");");
    write_starting_values();
    write_declarations(model_.parameters);
    write_sections();
    for (const Function& f : model_.functions) {
      out_.write(unoptimised_if(is_mostly_output(f.body)));
      out_.write(fmt::format("{} model_parameters::{}({}) {{", f.result, f.name, without_defaults(f.parameters)),
                 f.line);
      if (f.is_separable) out_.write("const admb::SeparableCall admb_call;");
      write_body(f.body, f.parameters, ending_of(f));
    }
    write_main();
    write_library_entry();
    return out_.take();
  }

 private:
  [[nodiscard]] bool has_prior_hook() const {
    return std::ranges::count(model_.functions, "evaluate_M", &Function::name) > 0;
  }

  void add_prior(const Declaration& prior) {
    if (!has_prior_hook() && prior.declarator.type == "admb::NormalPrior") {
      throw SyntaxError(prior.line, fmt::format("{0} needs a FUNCTION named evaluate_M that assigns its covariance "
                                                "matrix, as in {0} = ...",
                                                prior.name));
    }
    priors_.push_back(prior.name);
  }

  [[nodiscard]] const Code& code_of(std::string_view section) const {
    static const Code none;
    const auto found = model_.sections.find(section);
    return found == model_.sections.end() ? none : found->second;
  }

  void write_members(const Declarations& section, const char* owner) {
    std::string deletions;
    for (const auto& [line, declarator, name, arguments] : declarations_in(section)) {
      if (declarator.setup == Setup::object) {
        out_.write(fmt::format("  {}* pad_{} = nullptr;", declarator.type, name), line);
        deletions += fmt::format(" delete pad_{};", name);
      } else if (declarator.setup == Setup::befriend) {
        out_.write(fmt::format("  friend class {};", name), line);
      } else {
        if (declarator.setup == Setup::factor) out_.write(fmt::format("  param_init_vector {}_levels;", name), line);
        out_.write(fmt::format("  {} {}{};", declarator.type, name, declarator.setup == Setup::none ? "{}" : ""), line);
        if (is_plain_number(declarator)) out_.write(fmt::format("  admb::Listing admb_listing_of_{};", name));
      }
    }
    out_.write(fmt::format("  {}~{}() {{{} }}", attribute_of(section), owner, deletions));
  }

  /// The expression that sets it up; empty if it needs none.
  static std::string set_up_of(const Declaration& declaration) {
    const auto& [line, declarator, name, arguments] = declaration;
    const char* form = "{0}.declare(\"{0}\", {{{1}}})";
    if (is_plain_number(declarator))
      return fmt::format("admb_listing_of_{0}.enter(\"{0}\", admb::DeclaredAs::data, {0})", name);
    if (declarator.setup == Setup::none || declarator.setup == Setup::befriend) return "";
    const bool is_bare = trimmed(arguments).empty();
    if (declarator.setup == Setup::strings && is_bare) return "";
    if (declarator.setup == Setup::strings) form = "{0}.allocate({1})";
    if (declarator.setup == Setup::named_strings)
      form = is_bare ? "{0}.allocate(\"{0}\")" : "{0}.allocate({1}, \"{0}\")";
    if (declarator.setup == Setup::table)
      form = is_bare ? "admb::read_table({0}, admb::data_file().get_file_name(), \"{0}\")"
                     : "admb::read_table({0}, {1}, \"{0}\")";
    if (declarator.setup == Setup::factor)
      form = "{0}_levels.declare(\"{0}_levels\", {{1, count_factor({1})}}), {0}.allocate({1}, {0}_levels)";
    if (declarator.setup == Setup::object) form = "pad_{0} = new {2}({1})";
    return fmt::format(fmt::runtime(form), name, arguments, declarator.type);
  }

  void write_declarations(const Declarations& section) {
    out_.write("const admb::LineScope admb_caller;\n{");
    out_.start_body();
    bool follows_code = true;
    for (const auto& item : section) {
      if (const auto* code = std::get_if<CodeLine>(&item)) {
        out_.copy(*code);
        follows_code = true;
        continue;
      }
      const Declaration& declaration = std::get<Declaration>(item);
      std::vector<std::string> steps{set_up_of(declaration)};
      if (declaration.declarator.is_argument)
        steps.push_back(fmt::format("admb::take_argument(\"{0}\", {0})", declaration.name));
      std::erase(steps, "");
      if (steps.empty()) continue;
      if (&section == &model_.data) {
        if (std::exchange(follows_code, false)) steps.insert(steps.begin(), "admb::follow_data(\"\")");
        steps.push_back(fmt::format("admb::follow_data(\"{}\")", declaration.name));
      }
      out_.statement(fmt::format("{}", fmt::join(steps, ", ")), declaration.line);
    }
    out_.end_body();
    out_.write("}}\n");
  }

  void write_starting_values() {
    for (const auto& [line, name, value] : model_.starting_values) {
      if (!parameters_.contains(name))
        throw SyntaxError(
            line, fmt::format("{} is not an init_ object of PARAMETER_SECTION, so it takes no starting value", name));
      out_.write(fmt::format("{}.set_initial_value({});", name, value), line);
    }
    for (const CodeLine& line : code_of("INITIALIZATION")) out_.copy(line);
  }

  /// Follows a function's head. The body has a block of its own, so that it may reuse the names of objects.
  void write_body(const Code& body, std::string_view parameters = "", const std::string& ending = "") {
    out_.write("const admb::LineScope admb_caller;");
    for (const Declaration& object : objects_) {
      const auto uses_it = [&](const CodeLine& line) { return contains_word(line.text, object.name); };
      if (contains_word(parameters, object.name) || std::ranges::none_of(body, uses_it)) continue;
      out_.write(fmt::format("auto& {0} = *pad_{0};", object.name), object.line);
    }
    out_.write("{");
    out_.start_body(parameters);
    for (const CodeLine& line : body) out_.copy(line);
    out_.end_body();
    out_.write("}" + ending + "}\n", body.empty() ? 0 : body.back().line);
  }

  void write_sections() {
    for (const Hook& hook : hooks) {
      out_.write(fmt::format("{}void model_parameters::{}() {{", attribute_of(code_of(hook.section)), hook.function));
      write_body(code_of(hook.section));
    }
    std::string resets;
    std::string additions;
    for (const Tally& tally : tallies) {
      Code body = code_of(tally.section);
      for (CodeLine& line : body) line = expand_tilde(line, tally.total);
      out_.write(fmt::format("void model_parameters::{}() {{", tally.function));
      write_body(body);
      resets += fmt::format("{} = 0.0; ", tally.total);
      if (!body.empty()) additions += fmt::format("{}(); {} += {}; ", tally.function, objective_, tally.total);
    }
    if (!priors_.empty() && has_prior_hook())
      additions += fmt::format("if ({}.is_due()) evaluate_M(); ", fmt::join(priors_, ".is_due() || "));
    for (const std::string& prior : priors_) additions += fmt::format("{} += {}.term(); ", objective_, prior);
    out_.write(fmt::format("void model_parameters::userfunction() {{\n{} = 0.0; {}\n[&] {{", objective_, resets));
    write_body(code_of("PROCEDURE"));
    out_.write("(); " + additions + "}\n");

    out_.write(attribute_of(code_of("REPORT")));
    out_.write("void model_parameters::report([[maybe_unused]] const dvector& gradients) {");
    if (model_.sections.contains("REPORT"))
      out_.write("admb::ReportFile admb_report;\nstd::ofstream& report = admb_report.stream;");
    write_body(code_of("REPORT"));

    out_.write("void model_parameters::set_runtime() {");
    for (const Setting& setting : model_.runtime) write_runtime(setting);
    write_body(code_of("RUNTIME"));
  }

  void write_runtime(const Setting& setting) {
    if (setting.name != "convergence_criteria" && setting.name != "maximum_function_evaluations") {
      throw SyntaxError(
          setting.line,
          fmt::format("RUNTIME_SECTION sets convergence_criteria and maximum_function_evaluations, not {}",
                      setting.name));
    }
    if (setting.value.find_first_not_of("0123456789.eE+-, \t") != std::string::npos) {
      throw SyntaxError(setting.line,
                        fmt::format("{} takes a list of numbers, not \"{}\"", setting.name, setting.value));
    }
    out_.statement(fmt::format("{}.shallow_copy(dvector({}))", setting.name, literal("{" + setting.value + "}")),
                   setting.line);
  }

  void write_main() {
    out_.write(
        fmt::format("static int admb_main(int argc, char* argv[]) {{\nadmb::template_name = {};", literal(file_)));
    out_.write(fmt::format("admb::local_arrays_by_line = {};", literal(out_.local_arrays().table())));
    for (const std::string& flag : model_.flags) out_.write(fmt::format("admb::claim_flag({});", literal(flag)));
    out_.write("ad_comm::argc = argc;\nad_comm::argv = argv;");
    out_.start_body();
    for (const CodeLine& line : code_of("TOP_OF_MAIN")) out_.copy(line);
    out_.end_body();
    out_.write(
        "admb::template_line = admb::Line();\nmodel_parameters admb_model(argc, argv);\nconst int admb_status = "
        "admb_model.computations();\nadmb::return_arguments();\nreturn admb_status;\n}\n\n"
        "int main(int argc, char* argv[]) { return admb::report_errors(admb_main, argc, argv); }");
  }

  /// The function through which R and others call a model that is built as a library. It has the template's name.
  void write_library_entry() {
    const std::string name = std::filesystem::path(file_).stem().string();
    if (name.empty() || first_word(name) != name) return;
    std::string parameters;
    std::string addresses;
    for (const Declaration& each : arguments_) {
      parameters += fmt::format("{} admb_{}, ", argument_type(each.declarator), each.name);
      addresses += fmt::format("admb_{}, ", each.name);
    }
    // In a namespace, so that the template may share its name with a class or a variable.
    out_.write(
        fmt::format("#ifdef BUILDING_DLL\nnamespace admb_entry {{\nextern \"C\" void {0}({1}char** options) {{\n"
                    "admb::call_as_library(admb_main, \"{0}\", options, {{{2}}});\n}}\n}}\n#endif",
                    name, parameters, addresses));
  }

  const Template& model_;
  std::string file_;
  CodeWriter out_;
  std::string objective_;
  std::vector<Declaration> objects_, arguments_;
  std::set<std::string> parameters_;
  std::vector<std::string> priors_;
};

}  // namespace

Translation generate(const Template& model, const std::string& file, const std::string& header_name,
                     const std::string& prelude) {
  Generator generator(model, file);
  std::string header = generator.header();
  return {std::move(header), generator.source(header_name, prelude)};
}

}  // namespace admb::tpl
