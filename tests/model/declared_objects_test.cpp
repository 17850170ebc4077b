#include "admb/model/declared_objects.hpp"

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
