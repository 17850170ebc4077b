#include "admb/math/row_shuffler.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "admb/device/profile.hpp"
#include "admb/math/matrices.hpp"
#include "tests/support/devices.hpp"
#include "tests/support/helpers.hpp"

namespace {

using namespace admb;

/// Streams rows 1..n through two shufflers that share their order, and returns the order in which they were served.
std::vector<int> served_order(int n, int capacity, int batch_size, int seed) {
  row_shuffler x(capacity, batch_size);
  row_shuffler y(capacity, batch_size);
  const random_number_generator rng(seed);
  std::vector<int> served;
  const auto serve = [&](const dmatrix& xs, const dmatrix& ys) {
    REQUIRE(xs.rowsize() == ys.rowsize());
    for (int i = 1; i <= xs.rowsize(); ++i)
      served.push_back(xs(i, 2) == 1 / ys(i, 1) ? static_cast<int>(xs(i, 1)) : -1);
  };
  for (int next = 1; next <= n;) {
    while (!x.is_full() && next <= n) {
      const dmatrix rows(1, std::min(1 + next % 4, n + 1 - next), 1, 2);  // It may overfill the buffer.
      for (const dvector& row : rows) row(1) = next, row(2) = 1.0 / next++;
      x.add_rows(rows);
      y.add_rows(column(rows, 1));
    }
    y.shuffle(x.shuffle(rng));
    while (x.has_batch()) serve(x.take_batch(), y.take_batch());
    CHECK(served.size() % batch_size == 0);
  }
  serve(x.take_rest(), y.take_rest());
  return served;
}

}  // namespace

TEST_CASE("a shuffler serves each row once, in step with another, in an order that only the seed decides") {
  for (int seed = 1; seed <= 12; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const int n = seed == 1 ? 1 : 40 + static_cast<int>(random() % 200);
    const int capacity = 10 + static_cast<int>(random() % 40);
    const int batch_size = seed == 2 ? 1 : 1 + static_cast<int>(random() % 30);
    std::vector<int> order = served_order(n, capacity, batch_size, seed);
    for (const DeviceChoice& choice : every_choice()) {
      const Using use(choice);
      profile::start();
      CHECK(served_order(n, capacity, batch_size, seed) == order);
      CHECK((profile::traffic().launches > 0) == (choice.full != &cpu_backend()));
      profile::stop();
    }
    CHECK((n == 1 || served_order(n, capacity, batch_size, seed + 1) != order));
    std::vector<int> each(n);
    std::iota(each.begin(), each.end(), 1);
    std::ranges::sort(order);
    CHECK(order == each);
  }
}

TEST_CASE("a shuffler's orders are equally likely") {
  const random_number_generator rng(1);
  row_shuffler shuffler(3, 3);
  std::map<double, int> times;
  for (int draw = 0; draw < 6000; ++draw) {
    shuffler.add_rows(dvector("{1,2,3}"));
    shuffler.shuffle(rng);
    ++times[column(shuffler.take_batch(), 1) * dvector("{100,10,1}")];
  }
  CHECK(times.size() == 6);
  for (const auto& each : times) CHECK(std::abs(each.second - 1000) < 120);  // Four standard deviations.
}

TEST_CASE("a shuffler carries its rest over in order, outlives its device, and refuses misuse") {
  row_shuffler shuffler(3, 2);
  shuffler.add_rows(dvector("{10,20,30,40,50}"));
  {
    const Using use({available_backends().back()});
    shuffler.shuffle(ivector("{5,3,1,2,4}"));
    CHECK(norm2(column(shuffler.take_batch(), 1) - dvector("{50,30}")) == 0);
  }
  shuffler.add_row(dvector("{60}"));
  CHECK_REFUSED(shuffler.add_row(dvector("{1,2}")), "a row has 2 elements, but those before it have 1");
  CHECK_REFUSED(shuffler.shuffle(ivector("{1,2}")), "the order is of 2 rows, but it holds 4");
  CHECK_REFUSED(shuffler.shuffle(ivector("{1,2,2,4}")), "order(3) is 2, but each of 1..4 must come once");
  CHECK(norm2(column(shuffler.take_rest(), 1) - dvector("{10,20,40,60}")) == 0);
  CHECK_REFUSED(shuffler.take_batch(), "a batch is 2 rows, but only 0 are left");
  CHECK_REFUSED(row_shuffler(10, 0), "each must be at least 1");
}
