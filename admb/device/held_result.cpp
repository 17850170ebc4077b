#include "admb/device/held_result.hpp"

#include <algorithm>

namespace admb {

void HeldResult::compute_here() {
  if (!on_cpu_) {
    on_cpu_.reset(new double[operation_.result_size()]);
    platform::prefer_large_pages(on_cpu_.get(), operation_.result_size() * sizeof(double));
  }
  compute_on_cpu(operation_, m_, w_, on_cpu_.get());
}

void HeldResult::compute() {
  arrays_.run_as_chosen({0, [](ResidentArrays& device, double* /*results*/) { return device.compute({}); },
                         [&](double* /*results*/) { compute_here(); }},
                        varies_, nullptr);
}

void HeldResult::read(std::size_t first, std::span<double> elements) {
  const auto on_device = [&](ResidentArrays& device, double* /*results*/) {
    Traffic traffic = device.holds({}) ? Traffic{} : device.compute({});
    return traffic += device.read(first, elements);
  };
  const auto on_cpu = [&](double* results) {
    if (!on_cpu_) compute_here();
    std::copy_n(on_cpu_.get() + first, elements.size(), results);
  };
  arrays_.run_as_chosen({0, on_device, on_cpu}, varies_, elements.data());
}

}  // namespace admb
