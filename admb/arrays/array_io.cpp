#include "admb/arrays/array_io.hpp"

#include <numeric>

#include "admb/arrays/walk.hpp"

std::ostream& operator<<(std::ostream& out, const prevariable& x) { return out << value(x); }

namespace admb {
namespace {

void write_level(std::ostream& out, const Value& array, std::streamsize width) {
  const Storage& storage = array.storage();
  for (int i = storage.indexmin(); i <= storage.indexmax(); ++i) {
    if (array.rank() > 1) {
      write_level(out, array.at(i), width);
      // ADMB also ends the last part of an array of plain numbers that has more than three levels.
      if (i < storage.indexmax() || (array.rank() > 3 && array.kind() == Kind::number)) out << '\n';
      continue;
    }
    out.put(' ').width(width);
    if (array.kind() == Kind::integer) {
      out << storage.run<int>()[storage.offset(i)];
    } else {
      out << array.at(i).cell().value;
    }
  }
}

}  // namespace

void write(std::ostream& out, const Value& array) { write_level(out, array, out.width(0)); }

void write_binary(uostream& out, const Value& array) {
  for_each_vector(array, [&](const Storage& vector) {
    for (int i = 0; i < vector.size(); ++i) {
      if (array.kind() == Kind::integer) {
        out << vector.run<int>()[i];
      } else {
        out << element(vector, array.kind(), i).value;
      }
    }
  });
}

int pick_index(const Storage& weights, double draw) {
  const std::span<double> each = run_of<double>(weights);
  const double total = std::accumulate(each.begin(), each.end(), 0.0);
  int index = weights.indexmin();
  for (double reached = 0; index < weights.indexmax() && draw > (reached += each[weights.offset(index)] / total);)
    ++index;
  return index;
}

}  // namespace admb
