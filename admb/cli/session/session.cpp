#include "admb/cli/session/session.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <iostream>

#include "admb/analysis/quantities.hpp"
#include "admb/base/files.hpp"
#include "admb/cli/console.hpp"
#include "admb/cli/session/channel.hpp"
#include "admb/cli/session/evaluator.hpp"
#include "admb/cli/session/packed_array.hpp"
#include "admb/model/file_names.hpp"
#include "admb/model/roles/object_list.hpp"
#include "admb/output/matrix_files.hpp"
#include "admb/output/report.hpp"
#include "admb/output/review/review_tables.hpp"

namespace admb {
namespace {

/// A fault of a request, found before the model has run.
class Refusal : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class Numbers>
Frame reply_with(const Numbers& numbers) {
  return {.numbers = {numbers.data(), numbers.data() + numbers.size()}};
}

/// With no names, all of PARAMETER_SECTION.
std::vector<DeclaredObject> objects_to_report(std::span<const std::string> names) {
  std::vector<DeclaredObject> all = declared_objects();
  if (names.empty()) {
    std::erase_if(all, [](const DeclaredObject& each) { return each.role == DeclaredAs::data || each.name.empty(); });
    return all;
  }
  std::vector<DeclaredObject> chosen;
  for (const std::string& name : names) {
    const auto found = std::ranges::find(all, name, &DeclaredObject::name);
    try {
      // A selector's error offers the nearest name.
      const Selector whole{.flag = "report:", .text = name, .name = name};
      chosen.push_back(found != all.end() ? *found : select(whole, DeclaredAs::working_variable).object);
    } catch (const Error& error) {
      throw Refusal(error.what());
    }
  }
  return chosen;
}

Frame object_list_reply() {
  Frame reply{.text = "name\tshape\tbounds\tphase\trole"};
  for (const ObjectSummary& each : summarise_objects())
    reply.text += fmt::format("\n{}\t{}\t{}\t{}\t{}", each.name, each.shape, each.bounds, each.phase, each.role);
  return reply;
}

class Session {
 public:
  explicit Session(Problem& problem) : problem_(problem), evaluator_(problem) {}

  Frame answer(const Frame& request) {
    const std::vector<std::string> lines = request.lines();
    const std::string& verb = lines[0];
    const std::span<const std::string> words = std::span(lines).subspan(1);
    if (verb == "value") return value(point_in(request));
    if (verb == "gradient") return gradient(point_in(request));
    if (verb == "hessian") return reply_with(evaluator_.hessian(finite_point_in(request)));
    if (verb == "natural") return natural(finite_point_in(request));
    if (verb == "internal") return reply_with(internal_values(finite_point_in(request)));
    if (verb == "report") return report(finite_point_in(request), words);
    if (verb == "errors" && words.size() == 1) return errors(finite_point_in(request), words[0]);
    if (verb == "describe") return describe();
    if (verb == "objects") return object_list_reply();
    throw Refusal(fmt::format("there is no request \"{}\" with {} further lines", verb, words.size()));
  }

 private:
  [[nodiscard]] Vector point_in(const Frame& request) const {
    const Eigen::Index size = problem_.active().size();
    if (std::ssize(request.numbers) != size)
      throw Refusal(fmt::format("the model estimates {} parameters, and was given {}", size, request.numbers.size()));
    return Vector::Map(request.numbers.data(), size);
  }

  [[nodiscard]] Vector finite_point_in(const Frame& request) const {
    Vector x = point_in(request);
    for (Eigen::Index i = 0; i < x.size(); ++i) {
      if (!std::isfinite(x[i]))
        throw Refusal(fmt::format("{} is missing or infinite", problem_.active().elements()[i].name_in_r()));
    }
    return x;
  }

  /// Minimisers back away from an infinite value, where NaN can mislead them.
  static double infinite_unless_finite(double f) { return std::isfinite(f) ? f : HUGE_VAL; }

  Frame value(const Vector& x) {
    return {.numbers = {x.allFinite() ? infinite_unless_finite(evaluator_.value(x)) : NAN}};
  }

  Frame gradient(const Vector& x) {
    Vector both = Vector::Constant(1 + x.size(), NAN);
    if (!x.allFinite()) return reply_with(both);
    const Point point = evaluator_.gradient(x);
    both[0] = infinite_unless_finite(point.f);
    if (std::isfinite(point.f)) both.tail(x.size()) = point.gradient;
    return reply_with(both);
  }

  Frame natural(const Vector& x) {
    initial_params::reset(to_dvector(x));
    return reply_with(problem_.active().natural_values());
  }

  [[nodiscard]] Frame describe() const {
    Frame reply = reply_with(problem_.active().start());
    std::vector<std::string> names;
    for (const ActiveSet::Element& each : problem_.active().elements()) {
      names.push_back(each.name_in_r());
      reply.numbers.push_back(each.parameter->is_bounded() || each.parameter->scale() != 1 ? 1 : 0);
    }
    std::size_t effects = 0;
    for (const ParameterPart& part : parts_that_are(Roles::Use::integrated)) effects += part.cells.size();
    reply.numbers.push_back(static_cast<double>(effects));
    reply.text = fmt::format("{}", fmt::join(names, "\n"));
    return reply;
  }

  Frame report(const Vector& x, std::span<const std::string> names) {
    const std::vector<DeclaredObject> objects = objects_to_report(names);
    evaluator_.run_model_at(x);
    Frame reply;
    for (const DeclaredObject& object : objects) {
      reply.text += (reply.text.empty() ? "" : "\n") + object.name;
      append_packed(object.value_now(), reply.numbers);
    }
    return reply;
  }

  Frame errors(const Vector& x, const std::string& folder) {
    const std::filesystem::path home = std::u8string(folder.begin(), folder.end());
    if (!std::filesystem::is_directory(home)) throw Refusal(fmt::format("there is no folder {}", folder));
    const Findings found = evaluator_.findings_at(x);
    if (found.has_errors()) write_covariance(home / "admodel.cov", *found.uncertainty->covariance);
    write_file(home / model_file_name(".estimates.csv"), tidy_csv(tidy_table(found, {})));
    write_json_report(home / model_file_name(".json"), found, {}, {});
    return {};
  }

  Problem& problem_;
  Evaluator evaluator_;
};

}  // namespace

void serve_session(Problem& problem) {
  Channel& channel = Channel::open();
  Session session(problem);
  std::size_t warnings_sent = 0;
  while (const std::optional<Frame> request = channel.receive()) {
    Frame reply;
    try {
      reply = session.answer(*request);
    } catch (const Refusal& refusal) {
      reply = {Frame::Kind::refusal, refusal.what()};
    }
    std::cout.flush();
    for (; warnings_sent < kept_warnings().size(); ++warnings_sent)
      channel.send({Frame::Kind::warning, kept_warnings()[warnings_sent]});
    channel.send(reply);
  }
}

}  // namespace admb
