#include "admb/review/comparison.hpp"

#include <algorithm>
#include <map>

namespace admb {
namespace {

using Series = std::map<int, double>;  // By year.

/// Of one array, with this index as the year: each series, by its name.
std::map<std::string, Series> series_of(const std::vector<Quantity>& tracked, const std::string& object,
                                        std::size_t year_index) {
  std::map<std::string, Series> all;
  for (const Quantity& each : tracked) {
    const IndexedName element(each.name);
    if (element.object != object || element.indices.size() <= year_index) continue;
    std::string name = object;
    for (std::size_t i = 0; element.indices.size() > 1 && i < element.indices.size(); ++i)
      name += (i == 0 ? "[" : ",") + (i == year_index ? "" : std::to_string(element.indices[i]));
    all[element.indices.size() > 1 ? name + ']' : name][element.indices[year_index]] = each.value;
  }
  return all;
}

/// Empty if this index of the array does not behave as a year.
std::vector<MohnsRho> rho_along(const std::vector<ComparedRun>& runs, const std::string& object, std::size_t year_index,
                                std::optional<int> last_year) {
  std::vector<std::map<std::string, Series>> by_run;
  by_run.reserve(runs.size());
  for (const ComparedRun& run : runs) by_run.push_back(series_of(run.tracked, object, year_index));
  std::vector<MohnsRho> found;
  for (const auto& [name, base] : by_run[0]) {
    const int base_end = last_year.value_or(base.rbegin()->first);
    MohnsRho series{name, year_index};
    double total = 0;
    for (int peel = 1; peel < std::ssize(runs); ++peel) {
      const Series& peeled = by_run[peel][name];
      const int year = peeled.empty() ? base_end : last_year ? *last_year - peel : peeled.rbegin()->first;
      if (year >= base_end || !peeled.contains(year) || !base.contains(year)) continue;
      total += (peeled.at(year) - base.at(year)) / base.at(year);
      series.years.push_back(year);
      series.numbers.push_back(peel);
    }
    if (series.years.empty()) continue;
    series.rho = total / static_cast<double>(series.years.size());
    found.push_back(std::move(series));
  }
  // As numbers, N[,2] comes before N[,10].
  std::ranges::stable_sort(found, {}, [](const MohnsRho& each) { return each.name.size(); });
  return found;
}

}  // namespace

std::vector<MohnsRho> mohns_rho(const std::vector<ComparedRun>& runs, std::optional<int> last_year) {
  std::vector<MohnsRho> all;
  std::vector<std::string> objects;
  for (const Quantity& each : runs[0].tracked) {
    const IndexedName element(each.name);
    if (std::ranges::count(objects, element.object) > 0) continue;
    objects.push_back(element.object);
    std::vector<MohnsRho> found;
    for (std::size_t index = 0; index < element.indices.size() && found.empty(); ++index)
      found = rho_along(runs, element.object, index, last_year);
    all.insert(all.end(), found.begin(), found.end());
  }
  return all;
}

}  // namespace admb
