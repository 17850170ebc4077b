// The minimum, maximum, mean and median of each column of a table, by the group that its first column gives.
//   admb group_summary.cpp && ./group_summary iris.dat
#include <fvar.hpp>

int main(int argc, char** argv) try {
  if (argc != 2) throw std::runtime_error("usage: group_summary FILE");
  cifstream file(argv[1]);
  int rows = 0;
  int columns = 0;
  file >> rows >> columns;
  const dmatrix table(1, rows, 0, columns);
  file >> table;
  if (!file) throw std::runtime_error("the file must give its numbers of rows and columns, and then so many values");

  ivector measured(1, columns);
  measured.fill_seqadd(1, 1);
  const dmatrix values = select_columns(table, measured);
  const dvector group = column(table, 0);
  cout << "minimum\n" << group_min(values, group) << "\nmaximum\n" << group_max(values, group) << '\n';
  cout << "mean\n" << group_mean(values, group) << "\nmedian\n" << group_median(values, group) << '\n';
  return 0;
} catch (const std::exception& error) {
  cerr << error.what() << '\n';
  return 1;
}
