#include <fmt/format.h>

#include <Eigen/Core>

#include "admb/base/never_destroyed.hpp"
#include "admb/device/backend.hpp"
#include "admb/device/cpu/cpu_rows.hpp"
#include "admb/simd/threads.hpp"

namespace admb {
namespace {

class CpuRows final : public ResidentRows {
 public:
  explicit CpuRows(const RowData& data) : data_(data) {}

  Traffic run(const RowProgram& program, const double* inputs, double* results) override {
    run_rows_on_cpu(program, data_, inputs, results);
    return {};
  }

 private:
  const RowData& data_;
};

class CpuBackend final : public Backend {
 public:
  [[nodiscard]] std::string key() const override { return "cpu"; }

  [[nodiscard]] std::string description() const override {
    return fmt::format("the host, with SIMD and {} thread{}", thread_count(), thread_count() == 1 ? "" : "s");
  }

  Traffic evaluate(const Batch& batch) override {
    thread_local auto& storage = never_destroyed<std::vector<std::array<double, most_coefficients>>>();
    auto& sums = storage;  // The workers must fill this thread's vector, not their own.
    sums.resize(tile_count(batch.rows));
    for_each_tile(batch.rows, [&](std::size_t first, std::size_t last) {
      batch.kernel->evaluate_rows(batch, first, last, sums[first / tile_rows].data());
    });
    for (int m = 0; m < batch.layout().size(); ++m) {
      if (batch.outputs[m].values == nullptr || !batch.outputs[m].summed) continue;
      CompensatedSum total;
      for (const auto& tile : sums) total.add(tile[m]);
      *batch.outputs[m].values = total.value();
    }
    return {};
  }

  Traffic multiply(const DenseProduct& product) override {
    using Matrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
    const auto rows = static_cast<Eigen::Index>(product.rows);
    const auto inner = static_cast<Eigen::Index>(product.inner);
    const auto columns = static_cast<Eigen::Index>(product.columns);
    const auto with = [](const DenseOperand& operand, Eigen::Index height, Eigen::Index width, const auto& use) {
      if (operand.transposed) return use(Eigen::Map<const Eigen::MatrixXd>(operand.values, height, width));
      return use(Eigen::Map<const Matrix>(operand.values, height, width));
    };
    with(product.left, rows, inner, [&](const auto& left) {
      with(product.right, inner, columns,
           [&](const auto& right) { Eigen::Map<Matrix>(product.result, rows, columns).noalias() += left * right; });
    });
    return {};
  }

  std::unique_ptr<ResidentRows> load(const RowData& data, Traffic& /*traffic*/) override {
    return std::make_unique<CpuRows>(data);
  }
};

}  // namespace

Backend& cpu_backend() {
  static CpuBackend backend;
  return backend;
}

std::vector<Backend*> available_backends(Precision precision) {
  std::vector<Backend*> backends(precision == Precision::full ? 1 : 0, &cpu_backend());
  for (const DeviceFacts& device : opencl_devices()) {
    if (device.has_doubles || precision == Precision::single)
      backends.push_back(&opencl_backend({{device.number}, precision}));
  }
  return backends;
}

}  // namespace admb
