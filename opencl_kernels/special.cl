// The pieces that densities are built from. The textbook form of a density subtracts huge, nearly equal terms when a
// count or a size is large. We write each log(Gamma(z)) as z log(stepped(z)) - z plus a small remainder, and gather the
// logarithms into those of ratios near 1 (after Loader 2000, "Fast and accurate computation of binomial
// probabilities").
#define LOG_ROOT_TWO_PI 0.91893853320467274178

// log(top / bottom), where gap = top - bottom has been worked out without cancellation.
jet log_ratio(jet top, jet bottom, jet gap) {
  const condition is_near_one = fabs(jet_value(gap)) < 0.25 * jet_value(bottom);
  const jet quotient = jet_div(jet_choose(is_near_one, gap, top), bottom);
  const real q = jet_value(quotient);
  const real ratio = choose(is_near_one, 1.0 + q, q);
  const real inverse = 1.0 / ratio;
  return jet_logarithm(quotient, log(ratio) + choose(is_near_one, (q - (ratio - 1.0)) * inverse, 0.0), inverse);
}

// Beside a count of zero, a mean this small is taken apart from the logarithms, whose derivatives would overflow.
#define VANISHING_MEAN 1e-30

// count * log(top / bottom), which is 0 when count and top both are.
jet count_log_ratio(jet count, jet top, jet bottom, jet gap) {
  const condition vanishes = (jet_value(count) == 0.0) & (jet_value(top) <= VANISHING_MEAN * jet_value(bottom));
  return jet_mul(count, log_ratio(jet_shift(top, choose(vanishes, jet_value(bottom), 0.0)), bottom, gap));
}

// Stirling's series in r = 1 / z^2, differentiated `order` times, less its leading power of z and its sign.
real stirling_series(real r, int order) {
#define STIRLING_TERM(bernoulli, n) \
  ((bernoulli) / ((n) * ((n) + 1.0)) * (order > 0 ? (n) : 1) * (order > 1 ? (n) + 1 : 1) * (order > 2 ? (n) + 2 : 1))
  const real r2 = r * r;
  const real low = STIRLING_TERM(1.0 / 6, 1) + r * STIRLING_TERM(-1.0 / 30, 3) +
                   r2 * (STIRLING_TERM(1.0 / 42, 5) + r * STIRLING_TERM(-1.0 / 30, 7));
  const real high = STIRLING_TERM(5.0 / 66, 9) + r * STIRLING_TERM(-691.0 / 2730, 11) +
                    r2 * (STIRLING_TERM(7.0 / 6, 13) + r * STIRLING_TERM(-3617.0 / 510, 15));
  return low + r2 * r2 * high;
}

// Stirling's series holds from 8 up, so a smaller z is stepped up by 8.
real step_for(jet z) { return choose(jet_value(z) < 8.0, 8.0, 0.0); }

jet stepped(jet z) { return jet_shift(z, step_for(z)); }

// log(Gamma(z)) - (z - `less`) log(stepped(z)) + z, for z > 0, where `less` is 0 or 1. The step brings in the product
// z (z + 1) ... (z + 7) = u (u + 6) (u + 10) (u + 12), with u = z (z + 7).
jet stirling_remainder(jet argument, int less) {
  const real z = jet_value(argument);
  const condition steps = z < 8.0;
  const real w = z + step_for(argument);
  const real u = choose(steps, z * (z + 7.0), 1.0);
  const real by_product = 1.0 / (u * (u + 6.0) * ((u + 10.0) * (u + 12.0)));
  const real by_w = 1.0 / w;
  const real r = by_w * by_w;
  const real w2 = w * w;
  const real power = step_for(argument) + (less - 0.5);
  const real root = less ? sqrt(w) : sqrt(w) * by_w;
  const real value = log(root * choose(steps, w2 * w2 * (w2 * w2) * by_product, 1.0)) +
                     (LOG_ROOT_TWO_PI - step_for(argument) + by_w * stirling_series(r, 0));

  // The derivatives of log(product): first in u, then in z.
  const real u1 = (((4.0 * u + 84.0) * u + 504.0) * u + 720.0) * by_product;
  const real curved = ((12.0 * u + 168.0) * u + 504.0) * by_product;
  const real u2 = curved - u1 * u1;
  const real u3 = (24.0 * u + 168.0) * by_product - u1 * (3.0 * curved - 2.0 * u1 * u1);
  const real slope = 2.0 * z + 7.0;
  return jet_compose(argument, value, power * by_w - r * stirling_series(r, 1) - choose(steps, u1 * slope, 0.0),
                     r * (by_w * stirling_series(r, 2) - power) - choose(steps, u2 * slope * slope + 2.0 * u1, 0.0),
                     r * (2.0 * power * by_w - r * stirling_series(r, 3)) -
                         choose(steps, slope * (u3 * slope * slope + 6.0 * u2), 0.0));
}

// log(Gamma(z)) - (z log(stepped(z)) - z)
jet gamma_remainder(jet z) { return stirling_remainder(z, 0); }

// log(y!) - (y log(factorial_base(y)) - y), for y >= 0.
real factorial_step(jet y) { return 1.0 + step_for(jet_shift(y, 1.0)); }
jet factorial_base(jet y) { return jet_shift(y, factorial_step(y)); }
jet factorial_remainder(jet y) { return jet_shift(stirling_remainder(jet_shift(y, 1.0), 1), -1.0); }

// The term of a count's log mass that holds no parameter.
jet count_alone(jet y) { return jet_neg(factorial_remainder(y)); }

// log(stepped(grown) / bottom) + log(z / stepped(z)), for grown >= z, where gap = grown - bottom.
jet log_stepped_ratio(jet z, jet grown, jet bottom, jet gap) {
  const jet top = jet_mul(jet_div(z, stepped(z)), stepped(grown));
  return log_ratio(top, bottom, jet_choose(jet_value(z) < 8.0, jet_sub(top, bottom), gap));
}
