#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "admb/base/spelling.hpp"
#include "admb/tpl/syntax.hpp"

namespace admb::tpl {
namespace {

using Setup = Declarator::Setup;
using Table = std::map<std::string, Declarator, std::less<>>;

/// A declarator's word and its class, for an array of numbers, integers or variables.
std::string array_word(int rank, bool of_integers) {
  const char* mark = of_integers ? "i" : "";
  return rank <= 2 ? fmt::format("{}{}", mark, rank == 1 ? "vector" : "matrix")
                   : fmt::format("{}{}array", rank, of_integers ? "i" : "d");
}
std::string array_class(int rank, const char* element) {
  const char* gap = std::string_view(element) == "dvar" && rank <= 2 ? "_" : "";
  return rank <= 2 ? fmt::format("{}{}{}", element, gap, rank == 1 ? "vector" : "matrix")
                   : fmt::format("{}{}_array", element, rank);
}

/// Adds dll_WORD and splus_WORD, each as the declarator `like`.
void add_argument(Table& table, const std::string& word, const std::string& like) {
  Declarator declarator = table.at(like);
  declarator.is_argument = true;
  table["dll_" + word] = declarator;
  table["splus_" + word] = declarator;
}

Table data_declarators() {
  Table table{{"int", {"int", Setup::none}},
              {"number", {"double", Setup::none}},
              {"adstring", {"adstring", Setup::none}},
              {"adstring_array", {"adstring_array", Setup::strings, 0, 2}},
              {"init_int", {"data_int", Setup::declare}},
              {"init_number", {"data_number", Setup::declare}},
              {"init_adstring", {"data_adstring", Setup::declare}},
              {"init_line_adstring", {"data_line_adstring", Setup::declare}},
              {"init_adstring_array", {"data_adstring_array", Setup::named_strings, 0, 2}},
              {"init_table", {"data_matrix", Setup::table, 0, 1}},
              {"friend_class", {"", Setup::befriend}}};
  for (int rank = 1; rank <= 7; ++rank) {
    for (const bool of_integers : {false, true}) {
      const std::string type = array_class(rank, of_integers ? "i" : "d");
      table[array_word(rank, of_integers)] = {"named_" + type, Setup::declare, 0, 2 * rank};
      table["init_" + array_word(rank, of_integers)] = {"admb::Data<" + type + ">", Setup::declare, 0, 2 * rank};
    }
  }
  for (const std::string word : {"int", "number", "adstring", "vector", "matrix", "imatrix", "3darray"}) {
    add_argument(table, word, word);
    add_argument(table, "init_" + word, word);
  }
  return table;
}

Table parameter_declarators() {
  Table table{{"number", {"named_dvariable", Setup::declare}},
              {"objective_function_value", {"objective_function_value", Setup::objective}},
              {"likeprof_number", {"param_likeprof_number", Setup::declare}},
              {"normal_prior", {"admb::NormalPrior", Setup::prior, 1, 1}},
              {"gaussian_prior", {"admb::NormalPrior", Setup::prior, 1, 1}},
              {"quadratic_prior", {"admb::QuadraticPrior", Setup::prior, 1, 1}},
              {"quadratic_penalty", {"admb::QuadraticPenalty", Setup::prior, 1, 1}},
              {"constant_quadratic_penalty", {"admb::QuadraticPenalty", Setup::prior, 1, 1}},
              {"init_factor", {"factor", Setup::factor, 1, 1}},
              {"equality_constraint_vector", {"equality_constraint_vector", Setup::declare, 0, 2}},
              {"inequality_constraint_vector", {"inequality_constraint_vector", Setup::declare, 0, 2}},
              {"init_3darray", {"param_init_d3array", Setup::parameter, 6, 7}},
              {"init_bounded_3darray", {"admb::Bounded<3>", Setup::parameter, 8, 9}},
              {"init_bounded_dev_vector", {"param_init_bounded_dev_vector", Setup::parameter, 3, 5}},
              {"init_bounded_number_matrix", {"param_init_bounded_number_matrix", Setup::parameter, 6, 7}},
              {"friend_class", {"", Setup::befriend}}};
  for (int rank = 0; rank <= 7; ++rank) {
    const std::string word = rank == 0 ? "number" : array_word(rank, false);
    if (rank > 0) table[word] = {"named_" + array_class(rank, "dvar"), Setup::declare, 0, 2 * rank};
    if (rank > 2) continue;
    const int shape = 2 * rank;
    table["sdreport_" + word] = {"param_stddev_" + word, Setup::declare, 0, shape};
    table["init_" + word] = {"param_init_" + word, Setup::parameter, shape, shape + 1};
    table["init_bounded_" + word] = {"param_init_bounded_" + word, Setup::parameter, shape + 1, shape + 3};
    table["init_" + word + "_vector"] = {"param_init_" + word + "_vector", Setup::parameter, shape + 2, shape + 3};
    table["init_bounded_" + word + "_vector"] = {"param_init_bounded_" + word + "_vector", Setup::parameter,
                                                 rank == 0 ? 1 : shape + 4, shape + 5};
    if (rank == 0) continue;
    table["random_effects_" + word] = {"random_effects_" + word, Setup::parameter, shape, shape + 1};
    table["random_effects_bounded_" + word] = {"random_effects_bounded_" + word, Setup::parameter, shape + 2,
                                               shape + 3};
  }
  for (const std::string word : {"number", "vector", "matrix", "3darray", "init_number", "init_vector", "init_matrix",
                                 "init_3darray", "init_bounded_number", "init_bounded_vector", "random_effects_vector"})
    add_argument(table, word, word);
  return table;
}

}  // namespace

Declarator find_declarator(std::string_view word, bool in_data_section, int line) {
  static const Table data = data_declarators();
  static const Table parameters = parameter_declarators();
  const Table& here = in_data_section ? data : parameters;
  if (const auto found = here.find(word); found != here.end()) return found->second;

  const char* section = in_data_section ? "DATA_SECTION" : "PARAMETER_SECTION";
  if (word.starts_with("pvm_") || word == "init_xml_doc") {
    throw SyntaxError(line, fmt::format("admb-cl does not support {}; see its docs/differences.md", word));
  }
  if ((in_data_section ? parameters : data).contains(word)) {
    throw SyntaxError(line, fmt::format("{} belongs in {}, not in {}", word,
                                        in_data_section ? "PARAMETER_SECTION" : "DATA_SECTION", section));
  }
  const auto distance = [&](const auto& entry) { return edit_distance(word.substr(0, 40), entry.first); };
  const auto nearest = std::ranges::min_element(here, {}, distance);
  throw SyntaxError(line, fmt::format("\"{}\" is not a declarator of {}\nhint: {}", word, section,
                                      distance(*nearest) <= 2 && word.size() > 3
                                          ? "did you mean " + nearest->first + "?"
                                          : "C++ here goes after !! or between LOCAL_CALCS and END_CALCS"));
}

}  // namespace admb::tpl
