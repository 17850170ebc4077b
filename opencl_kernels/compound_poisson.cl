// Whether a loop must go round again for the sake of some observation. For a scalar, OpenCL's any() is not that.
#if defined(LANES) && LANES == 1
#define IN_ANY_LANE(test) (test)
#else
#define IN_ANY_LANE(test) any(test)
#endif

// log(exp(a) + exp(b))
jet log_of_added_terms(jet a, jet b) {
  const condition is_rising = jet_value(b) > jet_value(a);
  const jet larger = jet_choose(is_rising, b, a);
  return jet_add(larger, jet_log1p(jet_exp(jet_sub(jet_choose(is_rising, a, b), larger))));
}

// Log density at 1 of a sum of a Poisson number of gamma variables, whose mean is 1. `events` > 0 is the Poisson's mean
// and `shape` > 0 the gammas' shape. This is the part of the Tweedie density that has no closed form.
//
// The terms of its series, one for each count, rise to a peak near `events` and fall again (Dunn and Smyth 2005). They
// are added from there down, and then from there up, until they are negligible. Where the peak is wide and far from 0,
// the sum equals the integral over the count to the last digit. That takes some 30 points whatever its width, and those
// move with the peak, so that the derivatives do not cancel.
jet log_compound_poisson_at_mean(jet events, jet shape) {
  const int most_terms = 200;     // No argument needs more than 130.
  const real negligible = 45.0;   // The logarithm of the sum over a term.
  const real least_spread = 1.7;  // The sum and the integral then differ by exp(-2 pi^2 1.7^2).
  const real points_a_spread = 1.5;

  const jet sharpness = jet_shift(shape, 1.0);
  const jet spread = jet_sqrt(jet_div(events, sharpness));
  const condition is_smooth =
      (jet_value(spread) >= least_spread) & (jet_value(events) * jet_value(sharpness) >= negligible);
  const jet peak = jet_choose(is_smooth, events, jet_constant(fmax(floor(jet_value(events) + 0.5), 1.0)));
  const jet stride = jet_choose(is_smooth, jet_scale(spread, 1.0 / points_a_spread), jet_constant(1.0));
  const jet rate = jet_mul(events, shape);

  const condition valid = (jet_value(events) > 0.0) & (jet_value(shape) > 0.0);
  jet total = jet_shift(rate, -INFINITY);
  real strides = 0.0;
  condition is_open = valid;
  for (int terms = 0; terms < most_terms && IN_ANY_LANE(is_open); ++terms) {
    const jet count = jet_add(peak, jet_scale(stride, strides));
    const jet term =
        jet_add(log_poisson(count, events), log_gamma_distribution(jet_constant(1.0), jet_mul(count, shape), rate));
    total = jet_choose(is_open, log_of_added_terms(total, term), total);
    const condition matters = jet_value(term) > jet_value(total) - negligible;
    const condition is_going_down = strides <= 0.0;
    const condition has_room_below = jet_value(count) - jet_value(stride) > 0.5;
    is_open = is_open & (is_going_down | matters);
    strides = choose(is_going_down, choose(matters & has_room_below, strides - 1.0, 1.0), strides + 1.0);
  }
  return jet_require(valid, jet_add(total, jet_log(stride)));
}
