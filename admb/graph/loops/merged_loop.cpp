#include "admb/graph/loops/merged_loop.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace admb {
namespace {

using Paths = std::vector<const Path*>;

/// Passes that go on otherwise than most do are left out, as a total's first term may be, unless more than one in so
/// many does. So many passes must also share a constant, on average, before it is expected of their neighbours.
constexpr std::size_t rows_an_exception = 8;
constexpr std::size_t exceptions_always_allowed = 2;
constexpr std::size_t least_rows_to_predict_from = 2;

constexpr std::uint64_t end_of_path = UINT64_MAX;

std::uint64_t token_at(const Path& path, std::size_t at) {
  return at < path.tokens.size() ? path.tokens[at] : end_of_path;
}

std::size_t rows_of(const Paths& paths) {
  std::size_t rows = 0;
  for (const Path* path : paths) rows += path->rows;
  return rows;
}

Paths with_token(Paths paths, std::size_t at, std::uint64_t token) {
  std::erase_if(paths, [&](const Path* path) { return token_at(*path, at) != token; });
  return paths;
}

Paths with_outcome(const Paths& paths, std::size_t at, bool is_below) {
  return with_token(paths, at, Row::word(Row::Token::outcome, is_below ? 1 : 0));
}

/// Adds to `usual` those of the paths, which agree before `at`, that go on as most do after each outcome. Returns false
/// if there is no such majority.
bool find_usual(Paths paths, std::size_t at, Paths& usual) {
  for (; !paths.empty(); ++at) {
    if (Row::token_of(token_at(*paths[0], at)) == Row::Token::outcome)
      return find_usual(with_outcome(paths, at, true), at + 1, usual) &&
             find_usual(with_outcome(paths, at, false), at + 1, usual);
    std::map<std::uint64_t, std::size_t> rows;
    for (const Path* path : paths) rows[token_at(*path, at)] += path->rows;
    const auto [token, most] = *std::ranges::max_element(rows, {}, [](const auto& each) { return each.second; });
    const std::size_t others = rows_of(paths) - most;
    if (others >= most || others > std::max(exceptions_always_allowed, most / rows_an_exception)) return false;
    paths = with_token(paths, at, token);
    if (token == end_of_path) break;
  }
  std::ranges::copy(paths, std::back_inserter(usual));
  return true;
}

class Merger {
 public:
  Merger(const Passes& passes, const Paths& all, Paths usual, MergedLoop& loop)
      : usual_(std::move(usual)),
        loop_(loop),
        has_unusual_(all.size() > usual_.size()),
        first_path_(passes.paths.data()) {
    const std::vector<bool> is_member = marked(all, passes.paths.size());
    is_usual_ = marked(usual_, passes.paths.size());
    std::vector<Index> rows_so_far(passes.paths.size());
    rows_.reserve(rows_of(all));
    for (Index pass = 0; pass < passes.path_of.size(); ++pass) {
      const std::uint8_t path = passes.path_of[pass];
      if (!is_member[path]) continue;
      rows_.push_back({rows_so_far[path]++, path});
      loop.passes.push_back(pass);
      loop.is_left_out.push_back(!is_usual_[path]);
    }
  }

  [[nodiscard]] bool run() {
    if (!write(usual_, {})) return false;
    loop_.tokens = std::move(row_.tokens);
    return true;
  }

 private:
  using Token = Row::Token;

  /// How far some paths, which agree so far, have been written.
  struct Progress {
    std::size_t at = 0, numbers = 0, leaves = 0;
    std::vector<Index> written;  ///< By token of the paths, where the merged row has its value.
    /// For each comparison on the way, where it lies in the paths, and where the merged row has 1 for this outcome.
    std::vector<std::pair<std::size_t, Index>> conditions;
  };
  struct RowInPath {
    Index row;
    std::uint8_t path;
  };

  [[nodiscard]] std::vector<bool> marked(const Paths& paths, std::size_t count) const {
    std::vector<bool> marks(count);
    for (const Path* path : paths) marks[path - first_path_] = true;
    return marks;
  }

  [[nodiscard]] Index last_token() const { return static_cast<Index>(row_.tokens.size() - 1); }
  void write(Op op) { row_.add(Token::elementary, static_cast<Index>(op)); }
  void write(double number) {
    loop_.numbers.emplace_back(number, rows_.size());
    row_.add(Token::number);
  }

  /// The item of every row, where `paths` are the usual ones or have that item's position in common.
  template <class T>
  Column<T> interleaved(std::vector<Column<T>> Path::*columns, std::size_t position) const {
    const T first = (usual_[0]->*columns)[position][0];
    if (is_uniform(usual_, columns, position)) return {first, rows_.size()};
    Column<T> all;
    for (const auto [row, path] : rows_) all.add(is_usual_[path] ? (first_path_[path].*columns)[position][row] : first);
    return all;
  }

  template <class T>
  static bool is_uniform(const Paths& paths, std::vector<Column<T>> Path::*columns, std::size_t position) {
    return std::ranges::all_of(paths, [&](const Path* path) {
      return !(path->*columns)[position].varies() && (path->*columns)[position][0] == (paths[0]->*columns)[position][0];
    });
  }

  static bool are_equal(const Paths& paths, std::size_t one, std::size_t other) {
    return std::ranges::all_of(paths, [&](const Path* path) {
      std::size_t row = 0;
      while (row < path->rows && path->numbers[one][row] == path->numbers[other][row]) ++row;
      return row == path->rows;
    });
  }

  /// Gives each row that took another outcome the number that the nearest on both sides agree on, or at an end of the
  /// loop the nearest two. An unusual row agrees with none, since it may be of another loop that calls the same
  /// function.
  bool add_number_by_neighbours(const Paths& paths, std::size_t position) {
    struct Witness {
      std::size_t row;
      double number;  ///< NaN for an unusual row.
    };
    const std::vector<bool> has_it = marked(paths, is_usual_.size());
    std::vector<Witness> witnesses;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const auto [row, path] = rows_[i];
      if (has_it[path]) witnesses.push_back({i, first_path_[path].numbers[position][row]});
      if (!is_usual_[path]) witnesses.push_back({i, NAN});
    }

    // A row with a number of its own may have one in the other outcome too, such as the constant that a total began at.
    for (std::size_t i = 0; i < witnesses.size(); ++i) {
      const auto agrees = [&](std::size_t other) {
        return other < witnesses.size() && witnesses[other].number == witnesses[i].number;
      };
      if (!agrees(i - 1) && !agrees(i + 1)) loop_.is_left_out[witnesses[i].row] = true;
    }

    Column<double> filled;
    double number = paths[0]->numbers[position][0];
    std::size_t changes = 0;
    for (std::size_t i = 0, next = 0; i < rows_.size(); ++i) {
      const std::size_t after = std::clamp<std::size_t>(next, 1, witnesses.size() - 1);
      const bool is_witness = next < witnesses.size() && witnesses[next].row == i;
      const double found = witnesses[is_witness ? next++ : after].number;
      if (!is_witness && witnesses[after - 1].number != found) {
        loop_.is_left_out[i] = true;
      } else if (!std::isnan(found)) {
        changes += found != number ? 1 : 0;
        number = found;
      }
      filled.add(number);
    }
    loop_.numbers.push_back(std::move(filled));
    return changes * rows_an_exception <= rows_of(paths);
  }

  bool add_number(const Paths& paths, Progress& progress) {
    const std::size_t position = progress.numbers++;
    if (progress.conditions.empty()) {
      common_numbers_ = progress.numbers;
      loop_.numbers.push_back(interleaved(&Path::numbers, position));
      return true;
    }
    const bool is_same = is_uniform(paths, &Path::numbers, position);
    if (is_same && !has_unusual_) {
      loop_.numbers.emplace_back(paths[0]->numbers[position][0], rows_.size());
      return true;
    }
    for (std::size_t common = 0; common < common_numbers_ && !is_same; ++common) {
      if (!are_equal(paths, position, common)) continue;
      loop_.numbers.push_back(interleaved(&Path::numbers, common));
      return true;
    }
    return add_number_by_neighbours(paths, position);
  }

  bool add_leaf(const Paths& paths, Progress& progress) {
    const std::size_t position = progress.leaves++;
    if (progress.conditions.empty()) {
      loop_.leaves.push_back(interleaved(&Path::leaves, position));
      return true;
    }
    loop_.leaves.emplace_back(paths[0]->leaves[position][0], rows_.size());
    return is_uniform(paths, &Path::leaves, position);
  }

  /// A variable comes into an outcome through a gate. The derivatives of an outcome that a row does not take may not be
  /// finite, and the gate keeps them in.
  bool write_variable(const Paths& paths, Progress& progress, Token token, Index detail) {
    std::size_t gates = 0;
    for (const auto& [at, condition] : progress.conditions) {
      if (token == Token::repeat && detail > at) continue;
      row_.add(Token::repeat, condition);
      ++gates;
    }
    row_.add(token, token == Token::repeat ? progress.written[detail] : detail);
    for (; gates > 0; --gates) write(Op::gate);
    if (token == Token::leaf) return add_leaf(paths, progress);
    for (Index i = 0; token == Token::sum_of_leaves && i < detail; ++i) {
      if (!add_number(paths, progress) || !add_leaf(paths, progress)) return false;
    }
    return true;
  }

  /// The two sides of a comparison have been written.
  bool write_branch(const Paths& paths, Progress progress) {
    write(Op::step);
    const Index is_below = last_token();
    const std::size_t outcome_at = progress.at + 1;
    progress.at += 2;
    progress.written.resize(progress.at);
    progress.conditions.emplace_back(outcome_at, is_below);
    for (const bool outcome : {true, false}) {
      if (!outcome) {
        write(1.0);
        row_.add(Token::repeat, is_below);
        write(Op::subtract);
        progress.conditions.back().second = last_token();
      }
      const Paths taking = with_outcome(paths, outcome_at, outcome);
      if (rows_of(taking) >= least_rows_to_predict_from) {
        if (!write(taking, progress)) return false;
      } else if (progress.conditions.size() == 1 || !taking.empty()) {
        return false;
      } else {
        write(NAN);  // As a guard that fails.
      }
      write(Op::gate);
    }
    write(Op::add);
    return true;
  }

  /// Writes the sum of what the paths add from here on.
  bool write(const Paths& paths, Progress progress) {
    write(0.0);
    for (; progress.at < paths[0]->tokens.size(); ++progress.at) {
      const Token token = Row::token_of(paths[0]->tokens[progress.at]);
      const Index detail = Row::detail_of(paths[0]->tokens[progress.at]);
      if (token == Token::branch) {
        const bool is_written = write_branch(paths, std::move(progress));
        write(Op::add);
        return is_written;
      }
      if (token == Token::term) {
        write(Op::add);
      } else if (token == Token::leaf || token == Token::repeat || token == Token::sum_of_leaves) {
        if (!write_variable(paths, progress, token, detail)) return false;
      } else {
        row_.add(token, detail);
        if (token == Token::number && !add_number(paths, progress)) return false;
      }
      progress.written.push_back(last_token());
    }
    return true;
  }

  Paths usual_;
  MergedLoop& loop_;
  bool has_unusual_;
  const Path* first_path_;
  std::vector<bool> is_usual_;  ///< By path.
  std::vector<RowInPath> rows_;
  std::size_t common_numbers_ = 0;  ///< Those before the first comparison, which every row has.
  Row row_;
};

/// With slots for leaves.
Shape shape_of(const MergedLoop& loop) {
  Row row{loop.tokens, {}, {}};
  for (const Column<double>& column : loop.numbers) row.numbers.push_back(column[0]);
  for (const Column<Index>& column : loop.leaves) row.leaves.push_back(column[0]);
  Shape shape(row);
  shape.rows = std::ranges::count(loop.is_left_out, false);
  std::ranges::transform(loop.numbers, shape.number_varies.begin(), &Column<double>::varies);
  std::ranges::transform(loop.leaves, shape.leaf_varies.begin(), &Column<Index>::varies);
  return shape;
}

}  // namespace

std::optional<MergedLoop> MergedLoop::of(const Passes& passes, const std::vector<const Path*>& paths) {
  Paths usual;
  const auto adds_something = [](const Path* path) {
    return std::ranges::find(path->tokens, Row::word(Row::Token::term)) != path->tokens.end();
  };
  if (!find_usual(paths, 0, usual) || std::ranges::none_of(usual, adds_something)) return std::nullopt;
  MergedLoop loop{.kernels = passes.kernels};
  if (!Merger(passes, paths, std::move(usual), loop).run() || !loop.is_practical()) return std::nullopt;
  return loop;
}

bool MergedLoop::is_practical() const {
  const Shape shape = shape_of(*this);
  return shape.rows > 0 && Fuser(kernels, shape).is_practical();
}

Ref MergedLoop::add_to(Graph& graph, const std::function<Ref(Index)>& node_of) const {
  const auto leaf_of = [&](Index slot) {
    Ref node = node_of(slot);
    // A fused sum reads nodes, but a vector that was gathered may hold a constant.
    if (is_constant(node)) node = graph.add({Node::Kind::sum, {}, Node::ones, {graph.add_list({&node, 1}), 1}});
    return node;
  };
  Shape shape = shape_of(*this);
  std::ranges::transform(shape.first.leaves, shape.first.leaves.begin(), leaf_of);
  Fuser fuser(kernels, shape);
  Row row = shape.first;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    if (is_left_out[i]) continue;
    for (std::size_t k = 0; k < numbers.size(); ++k) {
      if (shape.number_varies[k] != 0) row.numbers[k] = numbers[k][i];
    }
    for (std::size_t k = 0; k < leaves.size(); ++k) {
      if (shape.leaf_varies[k] != 0) row.leaves[k] = leaf_of(leaves[k][i]);
    }
    fuser.add(row);
  }
  std::vector<Index> places(graph.nodes.size());
  return fuser.finish(graph, places);
}

}  // namespace admb
