"""A generated template as long as a production assessment, and laid out like one: mostly reading and reports."""

import math
import random
import re

from harness import ProgramTest

SURVEYS = 264
YEARS = 6


def survey_parts(k):
    """The data, parameters, likelihood and report of one survey, whose log index is a line in the year."""
    data = f"""
  // Survey {k}
  init_vector index_{k}(1,years)
  vector log_index_{k}(1,years)
 LOCAL_CALCS
  if (min(index_{k}) <= 0)
  {{
    cerr << "survey {k} has an index that is not positive" << endl;
    ad_exit(1);
  }}
  log_index_{k} = log(index_{k});
 END_CALCS"""
    parameters = f"""
  init_number log_q_{k}({1 + k % 2})
  vector residuals_{k}(1,years)"""
    function = f"""
FUNCTION fit_survey_{k}
  // The residuals are kept for the report.
  for (int y = 1; y <= years; y++)
  {{
    residuals_{k}(y) = log_index_{k}(y)
                     - log_q_{k}
                     - trend*y;
  }}
  if (current_phase() >= {1 + k % 2})
  {{
    f += 0.5*norm2(residuals_{k});
  }}
"""
    report = f"""
  // Survey {k}
  if (last_phase())
  {{
    report << "survey {k}";
    report << " catchability "
           << exp(log_q_{k});
    report << " residuals"
           << residuals_{k}
           << endl;
  }}
"""
    return data, parameters, f"\n  fit_survey_{k}();", function, report


def template():
    data, parameters, calls, functions, report = ("".join(part) for part in zip(*map(survey_parts, range(SURVEYS))))
    return (
        f"DATA_SECTION\n  init_int years{data}\n"
        f"PARAMETER_SECTION\n  init_number trend{parameters}\n  objective_function_value f\n"
        f"PROCEDURE_SECTION{calls}\n{functions}\nREPORT_SECTION{report}"
    )


class LargeModel(ProgramTest):
    def test_ten_thousand_lines_give_the_least_squares_fit(self):
        self.assertGreaterEqual(template().count("\n"), 10_000)
        draws = random.Random(1)
        years = range(1, YEARS + 1)
        logs = [[draws.gauss(k / 100 - 0.2 * y, 0.3) for y in years] for k in range(SURVEYS)]
        self.write("large.dat", f"{YEARS}\n" + "\n".join(" ".join(repr(math.exp(x)) for x in row) for row in logs))
        self.build("large", template())
        self.call("large")

        # One slope and an intercept for each survey, with errors of variance 1.
        middle = (YEARS + 1) / 2
        spread = SURVEYS * sum((y - middle) ** 2 for y in years)
        trend = sum((y - middle) * x for row in logs for y, x in zip(years, row)) / spread
        intercepts = [sum(row) / YEARS - trend * middle for row in logs]
        squares = sum((x - a - trend * y) ** 2 for a, row in zip(intercepts, logs) for y, x in zip(years, row))
        self.assertAlmostEqual(self.objective("large"), squares / 2, places=6)
        found = self.estimates("large")
        expected = {f"log_q_{k}": (a, math.sqrt(1 / YEARS + middle**2 / spread)) for k, a in enumerate(intercepts)}
        for name, (value, error) in {**expected, "trend": (trend, spread**-0.5)}.items():
            self.assertAlmostEqual(found[name][0], value, delta=1e-4, msg=name)  # .std has five digits.
            self.assertAlmostEqual(found[name][1] / error, 1, delta=1e-4, msg=name)
        reported = re.findall(r"catchability (\S+)", self.read("large.rep"))
        self.assertEqual(len(reported), SURVEYS)
        self.assertAlmostEqual(float(reported[-1]) / math.exp(intercepts[-1]), 1, delta=1e-4)
