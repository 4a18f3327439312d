#pragma once

#include <array>
#include <cmath>

#include "ligeia/core/random.hpp"
#include "ligeia/likelihood/fused_sum.hpp"
#include "tensors.hpp"

namespace ligeia::general_form {

inline constexpr std::int64_t kPoints = 2;
inline constexpr std::int64_t kRows = 3;
inline constexpr std::array kGroupSizes{1, 17, 300, 70'000};

inline SampleColumns make_group(std::size_t group) {
  Random random{group};
  SampleColumns samples{.columns = {{}, {}, {}}};
  for (int i = 0; i < kGroupSizes.at(group); ++i) {
    samples.log_distance.push_back(5 + (group == 0 ? 1 : 3) * random.uniform());
    // Far outside float32's range, in either direction.
    samples.log_constant.push_back(random.normal() + (group % 2 == 0 ? 200 : -200));
    samples.columns[0].push_back(random.normal());
    samples.columns[1].push_back(random.uniform());
    samples.columns[2].push_back(std::floor(kRows * random.uniform()));
  }
  if (group == 1) return samples;
  HostRatios hosts{.origin = -2, .step = 0.2, .nodes = 9};
  for (std::size_t i = 0; i < kRows * hosts.nodes; ++i)
    hosts.values.push_back(static_cast<float>(std::exp(random.normal())));
  samples.hosts = std::make_shared<const HostRatios>(hosts);
  for (int i = 0; i < kGroupSizes.at(group); ++i) samples.host_rows.push_back(i % kRows);
  return samples;
}

/// make_group(), in parts of 700 samples.
inline SampleColumns make_part(std::size_t group, std::size_t first) {
  SampleColumns samples = make_group(group);
  const std::size_t end = std::min(first + 700, samples.log_distance.size());
  samples.is_last = end == samples.log_distance.size();
  const auto cut = [&](auto& column) {
    if (column.empty()) return;
    column.resize(end);
    column.erase(column.begin(), column.begin() + static_cast<std::ptrdiff_t>(first));
  };
  cut(samples.log_distance);
  cut(samples.log_constant);
  cut(samples.host_rows);
  std::ranges::for_each(samples.columns, cut);
  return samples;
}

/// Every feature of the form: branches, shifts, a second axis, rows, a power, an exponential
/// and two sums.
inline WeightForm make_form() {
  return {.powers = {1},
          .factors = {{.axes = {{.column = 0, .shift = -1}}},
                      {.axes = {{.column = 1}}},
                      {.axes = {{.column = 0, .shift = -1}, {.shift = 1}}},
                      {.axes = {{.shift = 1}}, .row_column = 2},
                      {.axes = {{.column = 1}, {.column = 0, .shift = 1}}, .row_column = 2},
                      {.axes = {{.column = 1}}, .exponential = true}},
          .sums = {{{0, 1}, {1, 2, 3}, {4, 5}}, {{0}}},
          .max_log1p_z = 0.8};
}

/// The inputs to differentiate by. u and ln R are cubics in ln D, which the sum interpolates
/// exactly.
struct Inputs {
  Inputs() {
    at::manual_seed(2);
    const auto table = [](at::IntArrayRef shape, double scale) {
      return (scale * (0.1 + at::rand(shape, at::kDouble))).requires_grad_();
    };
    values = {table({kPoints, 40}, 1e60), table({1, 9}, 1e-30), table({kPoints, 5, 12}, 1e50),
              table({kPoints, kRows, 7}, 1e10), table({kPoints, kRows, 4, 6}, 1e30)};
    shift_cubic = table({kPoints, 4}, 0.1);
    rate_cubic = table({kPoints, 4}, 1);
    exponent = table({kPoints, 1}, 3);
    host_shift = table({kPoints, 1}, 0.02);
    growth = table({kPoints, 1}, 1);
  }

  static Tensor cubic(const Tensor& coefficients, const Tensor& log_distance) {
    return (coefficients.unsqueeze(-1) * ((log_distance - 5) / 2).pow(at::arange(4).unsqueeze(1)))
        .sum(1);
  }

  [[nodiscard]] std::vector<Tensor> all() const {
    std::vector<Tensor> tensors = values;
    tensors.insert(tensors.end(), {shift_cubic, rate_cubic, exponent, host_shift, growth});
    return tensors;
  }

  /// With the exponential one.
  [[nodiscard]] std::vector<Tensor> all_values() const {
    std::vector<Tensor> tensors = values;
    tensors.push_back((growth * at::linspace(0, 0.9, 451, at::kDouble)).exp());
    return tensors;
  }

  [[nodiscard]] WeightTables tables(const FusedSum& sum) const {
    return {.log1p_z = cubic(shift_cubic, sum.distances().log()),
            .log_density = cubic(rate_cubic, sum.distances().log()),
            .host_shift = host_shift,
            .exponents = {exponent},
            .values = all_values(),
            .grids = grids};
  }

  std::vector<Tensor> values;
  std::vector<Tensor> grids{row({-2, 0.1}),  row({0, 0.125}),           row({-1.5, 0.2, 0.2, 0.1}),
                            row({0.1, 0.1}), row({0.1, 0.15, -1, 0.7}), row({0, 0.002})};
  Tensor shift_cubic;
  Tensor rate_cubic;
  Tensor exponent;
  Tensor host_shift;
  Tensor growth;
};

inline Tensor objective(const std::vector<WeightSums>& sums) {
  return (sums[0].log_sum * row({1, -2, 3, -4}) + sums[1].log_sum).sum() +
         (sums[0].concentration.log() - sums[1].concentration).sum();
}

}  // namespace ligeia::general_form
