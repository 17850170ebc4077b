#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "admb/tpl/scanning.hpp"
#include "admb/tpl/syntax.hpp"

namespace admb::tpl {
namespace {

constexpr auto npos = std::string_view::npos;
constexpr std::size_t longest_line = 100'000;
constexpr int deepest_nesting = 250;  // Clang takes 256.
constexpr std::string_view section_suffix = "_SECTION";
constexpr std::array<std::string_view, 13> section_names{
    "DATA",   "INITIALIZATION", "PARAMETER",   "PRELIMINARY_CALCS", "PROCEDURE",
    "REPORT", "RUNTIME",        "TOP_OF_MAIN", "GLOBALS",           "BETWEEN_PHASES",
    "FINAL",  "PRIORS",         "LIKELIHOOD"};

bool opens_block(std::string_view word) {
  return word == "LOCAL_CALCS" || word == "LOC_CALCS" || word == "LOCAL_CALCULATIONS" || word == "LOC_CALCULATIONS";
}
bool opens_function(std::string_view word) {
  return word == "FUNCTION" || word == "SEPARABLE_FUNCTION" || word == "NORMAL_PRIOR_FUNCTION" ||
         word == "NESTED_FUNCTION" || word == "QUADPRIOR_FUNCTION" || word == "QUADRATIC_PENALTY_FUNCTION" ||
         word == "FUNCTION_DECLARATION";
}
bool closes_block(std::string_view word) { return word == "END_CALCS" || word == "END_CALCULATIONS"; }

/// The section that `word` opens; empty if it is no section's name.
std::string_view section_of(std::string_view word) {
  if (word == "PRELIMINARY_CALCS") return word;
  if (!word.ends_with(section_suffix)) return {};
  word.remove_suffix(section_suffix.size());
  if (word == "PRELIMINARY_CALCULATIONS") return "PRELIMINARY_CALCS";
  if (word == "PRIOR") return "PRIORS";
  if (word == "LIKELIHOODS") return "LIKELIHOOD";
  return std::ranges::find(section_names, word) == section_names.end() ? std::string_view() : word;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : lines_(split_lines(text)) {
    // ADMB drops these lines whole, even inside a /* comment or a macro.
    for (std::size_t i = 0; i < lines_.size(); ++i) {
      if (trimmed(lines_[i]).starts_with("//")) lines_[i] = i > 0 && lines_[i - 1].ends_with('\\') ? "\\" : "";
    }
  }

  Template parse() {
    while (next_line()) read_line();
    if (masker_.in_comment()) throw SyntaxError(comment_line_, "this /* comment is never closed");
    for (const char* required : {"DATA", "PARAMETER", "PROCEDURE"}) {
      if (!model_.sections.contains(required))
        throw SyntaxError(1, fmt::format("the template has no {}_SECTION", required));
    }
    return std::move(model_);
  }

 private:
  /// Moves to the next line, less a comment that goes on from an earlier one unless that is part of some C++.
  bool next_line() {
    if (line_ == std::ssize(lines_)) return false;
    text_ = lines_[line_++];
    if (text_.find('\0') != npos)
      throw SyntaxError(line_, "this is not plain text; save the template as UTF-8, not as UTF-16");
    if (text_.size() > longest_line)
      throw SyntaxError(line_, fmt::format("this line has {} characters, and the limit is {}; break it up",
                                           text_.size(), longest_line));
    if (!masker_.in_comment()) comment_line_ = line_;
    const bool is_embedded =
        code_ == nullptr && (in_block_ || (!masker_.in_comment() && trimmed(text_).starts_with("!!")));
    masked_ = is_embedded ? Masker().mask(text_) : masker_.mask(text_);
    // Text pasted from a page or a document has no-break spaces.
    for (std::size_t at = 0; (at = masked_.find("\xC2\xA0", at)) != npos;) {
      masked_.replace(at, 2, "  ");
      text_.replace(at, 2, "  ");
    }
    if (opens_function(word()) || !section_of(word()).empty()) depth_ = 0;
    for (const char c : masked_) {
      depth_ = std::max(0, depth_ + depth_change(c));
      if (depth_ > deepest_nesting)
        throw SyntaxError(
            line_, fmt::format("brackets are nested more than {} deep here; is one never closed?", deepest_nesting));
    }
    return true;
  }

  [[nodiscard]] std::string_view word() const { return first_word(masked_); }
  [[nodiscard]] bool is_spent() const { return trimmed(masked_).empty(); }

  /// Takes `count` characters after any blanks and comments.
  std::string take(std::size_t count) {
    const std::size_t start = is_spent() ? masked_.size() : trimmed(masked_).data() - masked_.data();
    std::string taken = text_.substr(start, count);
    text_.erase(0, start + count);
    masked_.erase(0, start + count);
    return taken;
  }
  bool take_if(std::string_view symbol) { return trimmed(masked_).starts_with(symbol) && !take(symbol.size()).empty(); }

  std::string take_name(std::string_view after) {
    if (word().empty()) throw SyntaxError(line_, fmt::format("expected a name after {}", after));
    return take(word().size());
  }

  /// What stands in the parentheses that come next, if any do. They may go on over several lines.
  std::string take_parenthesised() {
    if (!trimmed(masked_).starts_with('(')) return "";
    const int opened = line_;
    take(0);
    while (closing_bracket(masked_, 0) == npos) {
      const std::size_t length = trimmed(masked_).size();
      const std::string text = text_.substr(0, length) + ' ';
      const std::string masked = masked_.substr(0, length) + ' ';
      if (!next_line() || !section_of(word()).empty() || line_ > opened + 100)
        throw SyntaxError(opened, "this ( is never closed");
      take(0);
      text_ = text + text_;
      masked_ = masked + masked_;
    }
    const std::string whole = take(closing_bracket(masked_, 0) + 1);
    return whole.substr(1, whole.size() - 2);
  }

  void read_line() {
    const std::string first(word());
    if (const std::string_view section = section_of(first); !section.empty()) {
      take(first.size());
      open_section(std::string(section));
    } else if (opens_function(first) && !first_word(trimmed(masked_).substr(first.size())).empty()) {
      take(first.size());
      return read_function_head(first);
    } else if (first == "SLAVE_SECTION") {
      throw SyntaxError(line_, fmt::format("admb-cl does not support {}; see its docs/differences.md", first));
    } else if (first.ends_with(section_suffix) && trimmed(masked_) == first) {
      throw SyntaxError(line_, fmt::format("there is no {}; the sections are {}, each with _SECTION", first,
                                           fmt::join(section_names, ", ")));
    } else if (opens_block(first) || closes_block(first)) {
      take(first.size());
      in_block_ = opens_block(first);
      if (code_ == nullptr) masker_ = {};
    }

    if (code_ != nullptr) return code_->push_back({line_, text_});
    if (section_ == "DATA" || section_ == "PARAMETER")
      return read_declarations(section_ == "DATA" ? model_.data : model_.parameters);
    if (is_spent()) return;
    if (section_.empty())
      throw SyntaxError(line_, "this stands before any section; a template starts with one, such as DATA_SECTION");
    read_setting(section_ == "RUNTIME" ? model_.runtime : model_.starting_values);
  }

  void open_section(const std::string& name) {
    section_ = name;
    in_block_ = false;
    Code& code = model_.sections[name];
    const bool declares = name == "DATA" || name == "PARAMETER" || name == "INITIALIZATION" || name == "RUNTIME";
    code_ = declares ? nullptr : &code;
    while (take_if(";") || take_if(":")) continue;
  }

  void read_function_head(std::string_view keyword) {
    Function function{.line = line_, .is_separable = keyword == "SEPARABLE_FUNCTION"};
    const std::string_view rest = trimmed(masked_);
    const std::string head(trimmed(take(std::min(rest.find_first_of("({;"), rest.size()))));
    const auto name_start = std::find_if_not(head.rbegin(), head.rend(), is_word_character).base();
    function.name.assign(name_start, head.end());
    function.result = name_start == head.begin() ? "void" : trimmed({head.begin(), name_start});
    if (function.name.empty()) throw SyntaxError(line_, "expected a name after FUNCTION");
    // With a result type the parameters must follow, if need be on the next line.
    if (name_start != head.begin() && is_spent() && line_ < std::ssize(lines_) &&
        trimmed(lines_[line_]).starts_with('('))
      next_line();
    function.parameters = take_parenthesised();
    if (keyword == "FUNCTION_DECLARATION") {  // Any code that follows goes on with what came before.
      model_.declared_functions.push_back(std::move(function));
      return;
    }
    function.body.push_back({line_, text_});
    code_ = &model_.functions.emplace_back(std::move(function)).body;
  }

  void read_declarations(Declarations& declarations) {
    if (in_block_ || trimmed(masked_).starts_with('#')) return declarations.push_back(CodeLine{line_, text_});
    while (!is_spent()) {
      if (take_if(";")) continue;
      if (take_if("@@")) {
        declarations.push_back(read_object());
      } else if (!take_if("!!")) {
        declarations.push_back(read_declaration());
      } else if (word() == "CLASS") {
        take(word().size());
        declarations.push_back(read_object());
      } else {
        if (word() == "USER_CODE") take(word().size());
        return declarations.push_back(CodeLine{line_, text_});
      }
    }
  }

  Declaration read_declaration() {
    const std::string_view rest = trimmed(masked_);
    const std::size_t length =
        std::ranges::find_if_not(rest, is_word_character) - rest.begin();  // 3darray is no identifier.
    if (length == 0) {
      throw SyntaxError(
          line_,
          fmt::format("expected a declaration, found \"{}\"\nhint: comments start with //, and C++ here goes after !!",
                      take(20)));
    }
    const std::string kind = take(length);
    Declaration declaration{line_, find_declarator(kind, section_ == "DATA", line_), take_name(kind),
                            take_parenthesised()};
    const std::vector<std::string_view> arguments = split_at_commas(declaration.arguments);
    const int least = declaration.declarator.least_arguments;
    const int most = declaration.declarator.most_arguments;
    if (std::ssize(arguments) < least || std::ssize(arguments) > most ||
        std::ranges::any_of(arguments, &std::string_view::empty)) {
      throw SyntaxError(declaration.line,
                        fmt::format("{} {} takes {} arguments, but has ({})", kind, declaration.name,
                                    least == most ? std::to_string(most) : fmt::format("{} to {}", least, most),
                                    declaration.arguments));
    }
    return declaration;
  }

  Declaration read_object() {
    const std::string_view rest = trimmed(masked_);
    const std::string head(trimmed(take(std::min(rest.find_first_of("(;"), rest.size()))));
    const auto name_start = std::find_if_not(head.rbegin(), head.rend(), is_word_character).base();
    if (name_start == head.begin() || name_start == head.end())
      throw SyntaxError(line_, "!!CLASS takes a type and a name, as in !!CLASS ofstream out(\"file\")");
    return {line_,
            {std::string(head.begin(), name_start), Declarator::Setup::object},
            {name_start, head.end()},
            take_parenthesised()};
  }

  void read_setting(std::vector<Setting>& settings) {
    if (in_block_ || take_if("!!")) return model_.sections[section_].push_back({line_, text_});
    Setting setting{line_, take_name("the start of the line"), ""};
    take_if("=");
    setting.value = trimmed(masked_);
    // In a list of RUNTIME_SECTION, ADMB drops what stands between a semicolon and the next comma.
    for (std::size_t at = 0; section_ == "RUNTIME" && (at = setting.value.find(';')) != npos;)
      setting.value.erase(at, setting.value.find(',', at) - at);
    while (setting.value.ends_with(';') || setting.value.ends_with(',')) setting.value.pop_back();
    if (setting.value.empty()) throw SyntaxError(line_, fmt::format("expected a value after {}", setting.name));
    settings.push_back(std::move(setting));
  }

  std::vector<std::string> lines_;
  int line_ = 0;  ///< Of the text being read, counted from 1.
  int comment_line_ = 0;
  int depth_ = 0;  ///< Of brackets, in this section or function.
  std::string text_, masked_;
  Masker masker_;
  std::string section_;
  Code* code_ = nullptr;  ///< Where lines go in a section of C++.
  bool in_block_ = false;
  Template model_;
};

}  // namespace

Template parse(std::string_view text) {
  Template model = Parser(text).parse();
  model.flags = flag_literals(text);
  return model;
}

}  // namespace admb::tpl
