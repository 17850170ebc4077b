#include "admb/output/draw_files.hpp"

#include <fast_float/fast_float.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <iomanip>
#include <sstream>

#include "admb/base/files.hpp"
#include "admb/base/partial_file.hpp"
#include "admb/output/binary.hpp"

namespace admb {
namespace {

/// What follows a row's chain and iteration.
std::string_view cells_of(std::string_view line) {
  const std::size_t second_comma = line.find(',', line.find(',') + 1);
  return second_comma == std::string_view::npos ? std::string_view() : line.substr(second_comma + 1);
}

/// Fills `values` from the first cells. Returns false if there are too few, or one is not a number.
bool parse_cells(std::string_view cells, std::span<double> values) {
  for (double& value : values) {
    const std::string_view cell = cells.substr(0, cells.find(','));
    const char* start = cells.data();  // NOLINT(bugprone-suspicious-stringview-data-usage): `end` goes with it.
    const char* end = start + cell.size();
    value = NAN;
    if (cell.empty() || (cell != "NA" && fast_float::from_chars(start, end, value).ptr != end)) return false;
    cells.remove_prefix(std::min(cell.size() + 1, cells.size()));
  }
  return true;
}

/// The last line that has an end, without it.
std::string last_whole_line(std::ifstream& in) {
  const std::streamoff size = in.seekg(0, std::ios::end).tellg();
  for (std::streamoff length = 1 << 16;; length *= 2) {
    std::string tail(std::min(length, size), '\0');
    in.seekg(size - std::ssize(tail)).read(tail.data(), std::ssize(tail));
    tail.resize(std::min(tail.rfind('\n'), tail.size()));
    const std::size_t before = tail.rfind('\n');
    if (before != std::string::npos || length >= size) return tail.substr(before + 1);
  }
}

template <class T>
std::string listed(const std::vector<T>& values) {
  std::string text;
  for (const T value : values) text += fmt::format(" {:g}", static_cast<double>(value));
  return text;
}

/// ADMB counts an array's elements from 1, whatever their indices, and gives no number to one that is alone.
std::vector<std::string> histogram_titles(std::span<const std::string> names) {
  const auto object_of = [](const std::string& name) { return name.substr(0, name.find('[')); };
  std::vector<std::string> titles;
  for (std::size_t first = 0, end = 0; first < names.size(); first = end) {
    const std::string object = object_of(names[first]);
    while (end < names.size() && object_of(names[end]) == object) ++end;
    for (std::size_t i = 1; i <= end - first; ++i)
      titles.push_back(end - first == 1 ? object : fmt::format("{}[{}]", object, i));
  }
  return titles;
}

}  // namespace

std::string DrawFormatter::heading(const std::vector<std::string>& names, bool with_divergence) {
  std::string text = ".chain,.iteration";
  for (const std::string& name : names) text += ',' + csv_cell(name);
  return text + (with_divergence ? ",\"divergent__\"\n" : "\n");
}

void DrawFormatter::append_row(std::string& text, int chain, std::int64_t number, std::span<const double> values,
                               std::optional<bool> is_divergent) {
  if (bytes_of(values) != bytes_of(last_values_)) {
    last_values_.assign(values.begin(), values.end());
    last_text_.clear();
    for (const double value : values) last_text_.append(1, ',').append(csv_cell(value));
  }
  text += fmt::format(FMT_COMPILE("{},{}"), chain, number);
  text += last_text_;
  if (is_divergent) text += *is_divergent ? ",1" : ",0";
  text += '\n';
}

void read_draws(const std::filesystem::path& file, std::size_t columns, std::size_t count,
                const std::function<void(std::string_view, std::span<const double>)>& visit) {
  std::ifstream in(file, std::ios::binary);
  std::string line;
  std::getline(in, line);
  std::vector<double> values(columns);
  std::string parsed;  // The cells that `values` came from, which the next row may repeat.
  for (std::size_t row = 0; row < count; ++row) {
    const std::string_view cells = std::getline(in, line) ? cells_of(line) : std::string_view();
    if (cells.empty() || (cells != parsed && !parse_cells(cells, values))) {
      throw Error(fmt::format("{}:{}", file.string(), row + 2),
                  fmt::format("expected {} numbers, as the chain wrote them; start a new chain", columns + 2));
    }
    parsed = cells;
    visit(line, values);
  }
}

std::optional<NamedDraw> read_last_draw(const std::filesystem::path& file) {
  std::ifstream in(file, std::ios::binary);
  std::string line;
  if (!std::getline(in, line)) return std::nullopt;
  NamedDraw draw;
  std::istringstream heading{std::string(cells_of(line))};
  for (std::string name; heading.peek() == '"' && heading >> std::quoted(name); heading.ignore())
    draw.names.push_back(name);
  draw.values.resize(draw.names.size());
  in.clear();
  if (!parse_cells(cells_of(last_whole_line(in)), draw.values)) return std::nullopt;
  return draw;
}

std::string psv_heading(std::size_t parameters) { return bytes_of_int(static_cast<long long>(parameters)); }

std::optional<Vector> read_last_psv_row(const std::filesystem::path& file, std::size_t parameters) {
  const std::string heading = psv_heading(parameters);
  const std::uintmax_t row = parameters * sizeof(double), size = std::filesystem::file_size(file);
  std::ifstream in(file, std::ios::binary);
  std::string start(heading.size(), '\0');
  in.read(start.data(), std::ssize(start));
  if (start != heading || row == 0 || size < heading.size() + row || (size - heading.size()) % row != 0)
    return std::nullopt;
  Vector last(parameters);
  in.seekg(static_cast<std::streamoff>(size - row));
  in.read(reinterpret_cast<char*>(last.data()), static_cast<std::streamsize>(row));
  return last;
}

void write_draw_covariance(const std::filesystem::path& file, const Matrix& covariance) {
  write_file(file, bytes_of({covariance.data(), static_cast<std::size_t>(covariance.size())}));
}

Matrix read_draw_covariance(const std::filesystem::path& file, Eigen::Index size) {
  const std::string bytes = std::filesystem::exists(input_path(file)) ? read_file(input_path(file)) : "";
  if (bytes.size() != size * size * sizeof(double)) {
    throw Error("", fmt::format("-mcec needs {} from an earlier -mcmc of this model's {} parameters, and it is {}",
                                file.string(), size, bytes.empty() ? "missing" : "of another size"));
  }
  Matrix covariance(size, size);
  bytes.copy(reinterpret_cast<char*>(covariance.data()), bytes.size());
  return covariance;
}

void write_histograms(const std::filesystem::path& file, const SampleSummary& summary, double step_factor, int seed) {
  const std::size_t first = 1 + summary.parameters;
  std::vector<double> widths, means, spreads;
  std::vector<long> lowest, highest;
  for (const Histogram& each : summary.histograms) {
    means.push_back(summary.summaries[first + means.size()].mean);
    widths.push_back(each.width);
    spreads.push_back(each.spread);
    lowest.push_back(each.lowest_bin);
    highest.push_back(each.lowest_bin + static_cast<long>(each.densities.size()) - 1);
  }
  std::int64_t iterations = 0;
  for (const ChainFacts& chain : summary.chains) iterations += chain.iterations;
  PartialFile out(file);
  out.append(fmt::format(
      "# samples sizes\n{}\n# step size scaling factor\n{:g}\n# step sizes\n{}\n# means\n{}\n# standard devs\n{}\n"
      "# lower bounds\n{}\n# upper bounds\n{}\n#number of parameters\n{}\n"
      "#current parameter values for mcmc restart\n{}\n#random number seed\n{}\n",
      iterations, step_factor, listed(widths), listed(means), listed(spreads), listed(lowest), listed(highest),
      summary.parameters, listed(summary.last_draw), -seed));
  const std::vector<std::string> titles = histogram_titles(std::span(summary.names).subspan(first));
  for (std::size_t i = 0; i < summary.histograms.size(); ++i) {
    std::string block = fmt::format("{}#{}\n", i == 0 ? "" : "\n", titles[i]);
    for (long bin = lowest[i]; bin <= highest[i]; ++bin) {
      block += fmt::format("{:g} {:g}\n", means[i] + static_cast<double>(bin) * widths[i],
                           summary.histograms[i].densities[bin - lowest[i]]);
    }
    out.append(block);
  }
  out.commit();
}

void write_diagnostics(const std::filesystem::path& file, const SampleSummary& summary) {
  std::string text = "variable,mean,sd,q2.5,median,q97.5,rhat,ess_bulk,ess_tail\n";
  for (std::size_t i = 0; i < summary.names.size(); ++i) {
    const auto [mean, deviation, low, median, high, rhat, bulk, tail] = summary.summaries[i];
    text += csv_cell(summary.names[i]);
    for (const double figure : {mean, deviation, low, median, high, rhat, bulk, tail}) text += ',' + csv_cell(figure);
    text += '\n';
  }
  write_file(file, text);
}

}  // namespace admb
