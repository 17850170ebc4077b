#include "admb/model/roles/data_watch.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <climits>
#include <cmath>
#include <map>
#include <set>

#include "admb/base/files.hpp"
#include "admb/base/input/data_text.hpp"

namespace admb {
namespace {

/// How far the data file has been read.
struct ReadingPlace {
  std::string file;
  std::size_t offset = 0;

  [[nodiscard]] static ReadingPlace now() {
    const cifstream* data = ad_comm::global_datafile;
    if (data == nullptr || !data->is_open()) return {};
    return {std::string(data->get_file_name()), static_cast<std::size_t>(data->next_character() - data->text().data())};
  }
};

std::size_t line_at(std::string_view text, std::size_t offset) {
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  return 1 + std::ranges::count(text.substr(0, offset), line_end);
}

std::string last_comment_in(std::string_view gap) {
  std::string comment;
  for (std::size_t at = gap.find('#'); at != std::string_view::npos;) {
    const std::size_t end = gap.find_first_of("\r\n", at);
    const std::string_view line = gap.substr(at, end - at);
    if (std::ranges::any_of(line, [](unsigned char c) { return std::isalnum(c) != 0; })) comment = line;
    at = gap.find('#', end);
  }
  return comment;
}

double checked_value(const Selector& setting, const DeclaredObject& object) {
  if (!setting.setting) throw setting.error(fmt::format("give it a value, as in {}=1", setting.text));
  const double value = setting.number();
  if (object.kind == Kind::integer && (value != std::floor(value) || std::fabs(value) > INT_MAX))
    throw setting.error(fmt::format("{} holds integers", object.name));
  return value;
}

class DataWatch {
 public:
  DataWatch(std::vector<Selector> settings, std::function<void(const DataEcho&)> echo)
      : settings_(std::move(settings)), echo_(std::move(echo)) {}

  /// `name` has just been declared; or, if it is empty, the model's own code has run.
  void follow(const std::string& name) {
    const ReadingPlace place = ReadingPlace::now();
    const std::size_t start = place.file == before_.file ? before_.offset : 0;
    const bool has_read = place.offset > start;
    before_ = place;
    const std::optional<DeclaredObject> object = name.empty() ? std::nullopt : last_declared();
    const bool is_listed = object && object->name == name;
    if (has_read && echo_) echo_values(name, is_listed ? shape_of(object->value) : "", start, place);
    if (is_listed && std::ranges::count(settings_, name, &Selector::name) > 0) targets_.push_back({*object, has_read});
    for (Target& target : targets_) set(target);
    std::erase_if(targets_, [](const Target& target) { return target.was_read; });
  }

  [[nodiscard]] bool has_set(const std::string& name) const { return set_names_.contains(name); }

 private:
  struct Target {
    DeclaredObject object;
    bool was_read;
    std::map<std::size_t, double> values;  ///< By place. Empty until the object has elements.
    bool has_warned = false;
  };

  void set(Target& target) {
    const bool is_first_time = target.values.empty();
    if (is_first_time && element_count(target.object.value_now()) == 0) return;
    for (const Selector& setting : settings_) {
      if (!is_first_time || setting.name != target.object.name) continue;
      for (const std::size_t place : select(setting, DeclaredAs::data).places)
        target.values[place] = checked_value(setting, target.object);
    }
    set_names_.insert(target.object.name);
    const std::vector<Cell> held = elements_in(target.object.value_now());
    const auto differs = [&](const auto& wanted) { return held.at(wanted.first).value != wanted.second; };
    if (std::ranges::none_of(target.values, differs)) return;
    if (!is_first_time && !std::exchange(target.has_warned, true)) {
      warn(
          fmt::format("the template's code has changed {}, and -set puts its own value back here. The lines in between "
                      "saw the template's",
                      target.object.name),
          template_location());
    }
    set_elements(target.object, target.values);
  }

  void echo_values(const std::string& name, std::string shape, std::size_t start, const ReadingPlace& end) {
    const std::string_view text = ad_comm::global_datafile->text().substr(0, end.offset);
    const auto first = std::find_if_not(text.begin() + start, text.end(), is_between_values);
    if (first == text.end()) return;
    const auto last_end = std::find_if_not(text.rbegin(), text.rend(), is_between_values);
    const auto last = std::find_if(last_end, text.rend(), is_between_values).base();
    const auto first_offset = static_cast<std::size_t>(first - text.begin());
    if (std::exchange(raw_file_, end.file) != end.file)
      raw_text_ = read_file(input_path(end.file));  // With its comments.
    echo_({.name = name,
           .file = end.file,
           .first_line = line_at(text, first_offset),
           .last_line = line_at(text, last - text.begin()),
           .shape = std::move(shape),
           .first = {first, std::find_if(first, text.end(), is_between_values)},
           .last = {last == first ? last_end.base() : last, last_end.base()},
           .comment = last_comment_in(std::string_view(raw_text_).substr(start, first_offset - start))});
  }

  std::vector<Selector> settings_;
  std::function<void(const DataEcho&)> echo_;
  std::vector<Target> targets_;
  std::set<std::string> set_names_;
  ReadingPlace before_;
  std::string raw_file_, raw_text_;
};

std::optional<DataWatch>& data_watch() {
  static std::optional<DataWatch> watch;
  return watch;
}

}  // namespace

void watch_data(std::vector<Selector> settings, std::function<void(const DataEcho&)> echo) {
  data_watch().reset();
  if (!settings.empty() || echo) data_watch().emplace(std::move(settings), std::move(echo));
}

void follow_data(const char* declared) {
  if (data_watch()) data_watch()->follow(declared);
}

void require_settable(const Selector& setting) {
  const DeclaredObject object = select(setting, DeclaredAs::data).object;
  if (object.role == DeclaredAs::parameter) throw setting.error(object.name + " is a parameter; -fix gives it a value");
  if (!data_watch() || !data_watch()->has_set(object.name))
    throw setting.error(object.name + " gets no values in DATA_SECTION");
}

}  // namespace admb
