#include "admb/tpl/kernel_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

#include "admb/tpl/scanning.hpp"
#include "admb/tpl/syntax.hpp"

namespace admb::tpl {

KernelFile::KernelFile(std::string file, std::string_view text, int tag) : file_(std::move(file)), tag_(tag) {
  Masker masker;
  std::string outside;  // What stands outside all braces, with single blanks.
  int depth = 0;
  for (const std::string& line : split_lines(text)) {
    text_ += line + '\n';
    for (const char c : masker.mask(line) + ' ') {
      if (depth == 0 && !(is_blank(c) && outside.ends_with(' '))) outside += is_blank(c) ? ' ' : c;
      depth += c == '{' ? 1 : c == '}' ? -1 : 0;
    }
  }
  static const std::regex definition(R"(\bjet (\w{1,200}) ?\(([^()]{1,600})\) ?\{)");
  static const std::regex parameter(R"((?:const )?(jet|real)(?: const)? (\w+))");
  for (std::sregex_iterator found(outside.begin(), outside.end(), definition), end; found != end; ++found) {
    Signature signature{(*found)[1], {}};
    const std::string list = (*found)[2];
    const std::vector<std::string_view> parts = split_at_commas(list);
    for (const std::string_view part : parts) {
      if (std::cmatch match; std::regex_match(part.data(), part.data() + part.size(), match, parameter))
        signature.parameters.push_back({match[2], match[1] == "real"});
    }
    if (!parts.empty() && parts.size() <= 3 && signature.parameters.size() == parts.size())
      kernels_.push_back(std::move(signature));
  }
  if (kernels_.empty())
    throw SyntaxError(1,
                      "there is no kernel here: a function that returns a jet, with one to three parameters that are "
                      "each a jet or a real");
}

std::vector<std::string> KernelFile::names() const {
  std::vector<std::string> names;
  std::ranges::transform(kernels_, std::back_inserter(names), &Signature::name);
  return names;
}

std::string KernelFile::declarations() const {
  std::string code;
  for (const auto& [name, parameters] : kernels_) {
    code += fmt::format(
        "namespace admb::user_kernels {{ extern const Kernel {0}; }}\n"
        "template <class... A, admb::If<sizeof...(A) == {1}> = 0>\n"
        "auto {0}(const A&... a) {{ return admb::call_kernel(admb::user_kernels::{0}, \"{0}\", a...); }}\n",
        name, parameters.size());
  }
  return code;
}

std::string KernelFile::definitions() const {
  std::string code = fmt::format(
      "// Made from a kernel file; changes here will be lost.\n#include <admb/kernels/host_kernel.hpp>\n"
      "#define __constant static constexpr\nnamespace admb::simd::file{0} {{\nconstexpr char text[] = {1};\n"
      "template <class real, int JET_ORDER, int JET_VARIABLES>\nstruct File {{\n#include "
      "<admb/kernels/kernel_library.inc>\n#line 1 {2}\n{3}}};\n",
      tag_, literal(text_), literal(file_), text_);
  std::string objects;
  for (const auto& [name, parameters] : kernels_) {
    std::vector<std::string> arguments;
    std::vector<std::string> descriptions;
    for (const Parameter& each : parameters) {
      arguments.push_back(
          fmt::format(fmt::runtime(each.is_data ? "source.jet_value({})" : "{}"), "abc"[arguments.size()]));
      descriptions.push_back(fmt::format("{{\"{}\", Domain::any, {}}}", each.name, each.is_data));
    }
    code += fmt::format("ADMB_KERNEL_CALL(File, {}, {}, {});\n", name, parameters.size(), fmt::join(arguments, ", "));
    objects += fmt::format(
        "extern const Kernel {0} = simd::make_kernel<simd::file{1}::{0}>(\"{0}\", {{{{{2}}}}}, simd::file{1}::text);\n",
        name, tag_, fmt::join(descriptions, ", "));
  }
  return code + "}\nnamespace admb::user_kernels {\n" + objects + "}\n";
}

}  // namespace admb::tpl
