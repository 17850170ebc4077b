#include "admb/model/declared_objects.hpp"

#include "admb/model/function_minimizer.hpp"
#include "tests/support/helpers.hpp"

TEST_CASE("declared objects are listed in order while they last, and errors name them") {
  const std::size_t before = admb::declared_objects().size();
  {
    named_dmatrix weights;
    named_dvariable misfit;
    weights.declare("weights", {1, 2, 1, 3});
    misfit.declare("misfit", {});
    named_dvariable copy = misfit;
    copy = 1;
    misfit = 4;
    const std::vector<admb::DeclaredObject> objects = admb::declared_objects();
    REQUIRE(objects.size() == before + 2);
    CHECK(objects[before].role == admb::DeclaredAs::data);
    CHECK(objects.back().name == "misfit");
    CHECK(objects.back().role == admb::DeclaredAs::working_variable);
    CHECK(objects.back().value.cell().value == 4);
    CHECK_REFUSED(weights(3, 1), "index 3 is outside the range 1..2 of weights");
    CHECK_REFUSED(weights(2, 4), "index 4 is outside the range 1..3 of weights(2)");
    CHECK_REFUSED(weights(1)(0, 2), "the part 0..2 is outside the range 1..3 of weights(1)");
  }
  CHECK(admb::declared_objects().size() == before);
}

TEST_CASE("reported objects are reached through ADMB's lists") {
  const std::vector<admb::Reported*> earlier = std::exchange(admb::Reported::all(), {});
  param_stddev_vector biomass;
  param_likeprof_number depletion;
  biomass.declare("biomass", {1, 2});
  depletion.declare("depletion", {});
  depletion = 0.4;
  int next = 1;
  stddev_params::get_all_sd_values(dvector("{5,6,7}"), next);
  CHECK(stddev_params::num_stddev_params == 2);
  CHECK(std::string(stddev_params::stddevptr[0]->label()) == "biomass");
  CHECK(likeprof_params::likeprofptr[0]->get_sigma() == 7);
  const dvector values(1, 3);
  next = 1;
  stddev_params::copy_all_values(values, next);
  CHECK(values(3) == 0.4);
  admb::Reported::all() = earlier;
}

TEST_CASE("one parameter goes to its internal values and back") {
  param_init_bounded_vector share;
  share.declare("share", {1, 2, 0, 10});
  std::erase(initial_params::varsptr, &share);
  share.fill("{5,7.5}");
  const dvector x(1, 2);
  int next = 1;
  share.set_value_inv(x, next);
  CHECK(x(2) == near(1.0 / 3));  // The sine of 30 degrees is a half.
  next = 1;
  share.set_value(-x, next, dvariable());
  std::ostringstream text;
  share.save_value(text, 6);
  CHECK(text.str() == " 5 2.5\n");
  CHECK(value(function_minimizer::trapzd([](const dvariable& t) { return t * t; }, 0, 2, 2)) == 3);
}
