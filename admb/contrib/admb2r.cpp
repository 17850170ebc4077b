#include "admb/contrib/admb2r.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <vector>

#include "admb/base/error.hpp"
#include "admb/base/files.hpp"
#include "admb/base/platform.hpp"

namespace {

using admb::ItemName;
using admb::Value;
using Texts = std::vector<std::string>;

struct Part {
  std::string name;
  const char* constructor = "list";
  Texts items;
  std::array<int, 2> size{};         ///< Of a matrix; or a data frame's first and last row.
  std::array<std::string, 2> names;  ///< Of the rows and columns; empty while wrt_r_namevector owes them.
};

struct File {
  std::string path, comments;
  int digits = 6;
  std::optional<double> missing;
  std::vector<Part> open;
} file;

/// An R string, which stays text whatever it holds.
std::string r_string(std::string_view text) {
  std::string result = "\"";
  for (const char c : text)
    result += c == '"' || c == '\\' ? std::string{'\\', c} : c == '\n' ? "\\n" : std::string(1, c);
  return result + '"';
}

std::string number(double x, bool is_gap = false) {
  if (is_gap || (file.missing && std::fabs(x - *file.missing) < 1e-6)) return "NA";
  if (!std::isfinite(x)) return std::isnan(x) ? "NaN" : x > 0 ? "Inf" : "-Inf";
  return x == std::round(x) && std::fabs(x) < 1e15 ? fmt::format("{}", x) : fmt::format("{:.{}e}", x, file.digits);
}

std::string call(const char* function, const Texts& items, const char* gap = ", ") {
  return fmt::format("{}({})", function, fmt::join(items, gap));
}

std::string labels(const ivector& numbers) {
  Texts texts;
  for (const int each : numbers) texts.push_back(r_string(std::to_string(each)));
  return call("c", texts);
}

ivector sequence(int first, int last, int step = 1) {
  ivector numbers(1, step == 0 ? 0 : (last - first) / step + 1);
  numbers.fill_seqadd(first, step);
  return numbers;
}

Part& innermost() {
  if (file.open.empty()) throw admb::Error("ADMB2R: no file is open; call open_r_file first");
  return file.open.back();
}

void add(ItemName name, const std::string& text) {
  innermost().items.push_back(r_string(name.text != nullptr ? name.text : std::to_string(name.number)) + " = " + text);
}

Part& open_part(const char* name, const char* constructor) {
  innermost();
  return file.open.emplace_back(Part{name, constructor});
}

Part close_part() {
  Part part = innermost();
  if (file.open.size() == 1) throw admb::Error("ADMB2R: there is a close_r_ call with nothing open");
  file.open.pop_back();
  return part;
}

void give_names(const ivector& numbers) {
  const auto owed = std::ranges::find(innermost().names, "");
  if (owed == innermost().names.end())
    throw admb::Error("ADMB2R: wrt_r_namevector needs a matrix or data frame whose names were given as 2");
  *owed = labels(numbers);
}

std::string names_for(int option, int first, int last) {
  return option == 0 ? "NULL" : option == 1 ? labels(sequence(first, last)) : "";
}

}  // namespace

void open_r_file(const char* path, int digits) { file = {path, "", digits < 0 ? 6 : digits, std::nullopt, {Part{}}}; }

void open_r_file(const char* path, int digits, double missing) {
  open_r_file(path, digits);
  file.missing = missing;
}

void close_r_file() {
  if (file.open.size() > 1)
    throw admb::Error(fmt::format("ADMB2R: {} is still open at close_r_file", innermost().name));
  admb::write_file(file.path, fmt::format("### Read this into R with dget().\n{}{}\n", file.comments,
                                          call("list", innermost().items, ",\n")));
  file.open.clear();
}

void wrt_r_comment(const char* text) { file.comments += "### " + r_string(text) + '\n'; }

void open_r_list(const char* name) { open_part(name, "list"); }

void open_r_vector(const char* name) { open_part(name, "c"); }

void open_r_info_list(const char* name, bool stamped) {
  open_r_list(name);
  if (stamped) add("date", r_string(fmt::format("{:%A, %d %b %Y at %H:%M:%S}", admb::platform::local_time())));
}

void close_r_list() {
  const Part part = close_part();
  add(part.name.c_str(), call(part.constructor, part.items, ",\n"));
}

void wrt_r_item(ItemName name, const char* text) { add(name, r_string(text)); }

void wrt_r_item(ItemName name, const admb::Scalar& x) { add(name, number(value(x))); }

void wrt_r_item(ItemName name) { add(name, "NA"); }

void admb::write_r_logical(ItemName name, bool truth) { add(name, truth ? "TRUE" : "FALSE"); }

void open_r_matrix(const char* name) { open_part(name, "c"); }

void wrt_r_matrix(const Value& matrix, int row_names, int column_names, bool has_gaps, const imatrix& gaps) {
  const admb::Storage& rows = matrix.storage();
  const Value first_row = matrix.at(rows.indexmin());
  const admb::Storage& columns = first_row.storage();
  Part& part = innermost();
  for (int j = columns.indexmin(); j <= columns.indexmax(); ++j) {
    for (int i = rows.indexmin(); i <= rows.indexmax(); ++i)
      part.items.push_back(number(matrix.at(i).at(j).cell().value, has_gaps && gaps(i, j) != 0));
  }
  part.size = {rows.size(), columns.size()};
  part.names = {names_for(row_names, rows.indexmin(), rows.indexmax()),
                names_for(column_names, columns.indexmin(), columns.indexmax())};
}

void wrt_r_namevector(int first, int last, int step) { give_names(sequence(first, last, step)); }

void wrt_r_namevector(const ivector& names, int first, int last) {
  give_names(first == 0 && last == 0 ? names : names(first, last));
}

void close_r_matrix() {
  const Part part = close_part();
  if (part.names[0].empty() || part.names[1].empty())
    throw admb::Error(fmt::format("ADMB2R: the matrix {} lacks its values or its names", part.name));
  add(part.name.c_str(), fmt::format("structure({}, .Dim = c({}), .Dimnames = list({}))", call("c", part.items),
                                     fmt::join(part.size, ", "), fmt::join(part.names, ", ")));
}

void open_r_df(const char* name, int first, int last, int row_names) {
  Part& frame = open_part(name, "list");
  frame.size = {first, last};
  frame.names = {names_for(row_names, first, last), "NULL"};
}

void wrt_r_df_col(const char* name, const dvar_vector& column, int shift, bool has_gaps, const bool* gaps) {
  dvector values = value(column);
  if (shift != r_no_shift) values.shift(shift);
  std::array<int, 2>& rows = innermost().size;
  if (rows == std::array{-1, -1}) rows = {values.indexmin(), values.indexmax()};
  Texts texts;
  for (int i = rows[0]; i <= rows[1]; ++i) {
    texts.push_back(i < values.indexmin() || i > values.indexmax()
                        ? "NA"
                        : number(values(i), has_gaps && gaps != nullptr && gaps[i]));
  }
  add(name, call("c", texts));
}

void wrt_r_df_col(const char* name, int first, int last, int step, bool has_gaps, const bool* gaps) {
  const std::array<int, 2> rows = innermost().size;
  wrt_r_df_col(name, dvector(sequence(first, last, step)), rows == std::array{-1, -1} ? first : rows[0], has_gaps,
               gaps);
}

void close_r_df() {
  const Part part = close_part();
  const bool has_names = !part.names[0].empty() && part.names[0] != "NULL";
  add(part.name.c_str(),
      fmt::format("structure({}, row.names = {}, class = \"data.frame\")", call("list", part.items, ",\n"),
                  has_names ? part.names[0] : fmt::format("c(NA, {})", part.size[1] - part.size[0] + 1)));
}

void wrt_r_complete_vector(const char* name, const Value& vector, bool has_gaps, const ivector& gaps) {
  wrt_r_complete_vector(name, vector, ivector(), has_gaps, gaps);
}

void wrt_r_complete_vector(const char* name, const Value& vector, const ivector& names, bool has_gaps,
                           const ivector& gaps) {
  Texts texts;
  for (int i = vector.storage().indexmin(); i <= vector.storage().indexmax(); ++i)
    texts.push_back(number(vector.at(i).cell().value, has_gaps && gaps(i) != 0));
  add(name, !names ? call("c", texts) : fmt::format("structure({}, .Names = {})", call("c", texts), labels(names)));
}
