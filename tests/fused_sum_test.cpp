#include "ligeia/likelihood/fused_sum.hpp"

#include <catch2/catch_test_macros.hpp>
#include <cmath>

#include "general_form.hpp"
#include "simd_targets.hpp"
#include "tensors.hpp"

namespace ligeia {
namespace {

using namespace general_form;

/// The form's definition, sample by sample in float64, with tables as sums of hat functions.
WeightSums plain_sums(const Inputs& inputs, const WeightForm& form, std::size_t which) {
  std::vector<Tensor> sums;
  std::vector<Tensor> squares;
  for (std::size_t g = 0; g < kGroupSizes.size(); ++g) {
    const SampleColumns samples = make_group(g);
    const Tensor log_distance = row(samples.log_distance)[0];
    const Tensor u = Inputs::cubic(inputs.shift_cubic, log_distance);
    const auto look_up = [&](std::size_t f) {
      const Factor& factor = form.factors[f];
      if (factor.exponential) return (inputs.growth * row(samples.columns[1]).clamp_max(0.9)).exp();
      Tensor table = inputs.values[f].unsqueeze(1);
      if (factor.row_column) {
        table = inputs.values[f].index_select(
            1, row(samples.columns[*factor.row_column])[0].to(at::kLong));
      }
      for (std::int64_t a = 0; a < std::ssize(factor.axes); ++a) {
        const Coordinate& axis = factor.axes[a];
        const Tensor x =
            axis.column ? row(samples.columns[*axis.column]) + axis.shift * u : axis.shift * u;
        const Tensor grid = inputs.grids[f][0];
        const Tensor position = ((x - grid[2 * a]) / grid[2 * a + 1]).clamp(0, table.size(-1) - 1);
        const Tensor hats =
            (1 - (position.unsqueeze(-1) - at::arange(table.size(-1))).abs()).clamp_min(0);
        table = (table * (table.dim() == 4 ? hats.unsqueeze(2) : hats)).sum(-1);
      }
      return table;
    };
    Tensor branches = at::zeros_like(u);
    for (const Branch& branch : form.sums[which]) {
      Tensor product = at::ones_like(u);
      for (const std::size_t f : branch) product = product * look_up(f);
      branches = branches + product;
    }
    if (samples.hosts) {
      const HostRatios& hosts = *samples.hosts;
      const Tensor position =
          (((u + inputs.host_shift).log() - hosts.origin) / hosts.step).clamp(0, 8);
      const Tensor rows =
          at::tensor(hosts.values).view({kRows, 9}).index_select(0, at::arange(u.size(1)) % kRows);
      branches = branches *
                 (rows * (1 - (position.unsqueeze(-1) - at::arange(9)).abs()).clamp_min(0)).sum(-1);
    }
    const Tensor weights =
        branches * (u <= form.max_log1p_z) *
        (row(samples.log_constant) + Inputs::cubic(inputs.rate_cubic, log_distance) +
         inputs.exponent * row(samples.columns[1]))
            .exp();
    sums.push_back(weights.sum(-1));
    squares.push_back((weights / weights.sum(-1, true)).square().sum(-1));
  }
  return {.log_sum = at::stack(sums, 1).log(), .concentration = at::stack(squares, 1)};
}

}  // namespace

TEST_CASE("The fused sum and its gradients match the weight's definition") {
  const WeightForm form = make_form();
  const Inputs inputs;
  const std::vector expected{plain_sums(inputs, form, 0), plain_sums(inputs, form, 1)};
  const auto expected_gradients = torch::autograd::grad({objective(expected)}, inputs.all());
  for_each_simd_target([&] {
    const FusedSum sum(kGroupSizes.size(), make_part, 0.1, 2);
    const std::vector<WeightSums> got = sum(form, inputs.tables(sum));
    for (std::size_t which = 0; which < got.size(); ++which) {
      CHECK(at::allclose(got[which].log_sum, expected[which].log_sum, 0, 5e-5));
      CHECK(at::allclose(got[which].concentration, expected[which].concentration, 5e-5, 0));
    }
    const auto gradients = torch::autograd::grad({objective(got)}, inputs.all());
    for (std::size_t i = 0; i < gradients.size(); ++i) {
      CAPTURE(i);
      CHECK(number((gradients[i] - expected_gradients[i]).norm() / expected_gradients[i].norm()) <
            3e-4);
    }
  });
}

TEST_CASE("The fused sum gives the same bits on any number of threads") {
  const Inputs inputs;
  const auto run = [&](int threads) {
    const FusedSum sum(kGroupSizes.size(), make_part, 0.1, threads);
    const Tensor value = objective(sum(make_form(), inputs.tables(sum)));
    return at::cat({value.view(1), gradient(value, inputs.values[0]).flatten()});
  };
  CHECK(at::equal(run(1), run(3)));
}

TEST_CASE("A NaN in one point's tables spoils that point alone") {
  const FusedSum sum(kGroupSizes.size(), make_part, 0.1, 1);
  WeightTables tables = Inputs().tables(sum);
  tables.log1p_z = tables.log1p_z * row({std::nan(""), 1}).t();
  const Tensor result = sum(make_form(), tables)[0].log_sum;
  CHECK(result[0].isnan().all().item<bool>());
  CHECK(result[1].isfinite().all().item<bool>());
}

TEST_CASE("Tables that do not fit the form are refused") {
  const FusedSum sum(kGroupSizes.size(), make_part, 0.1, 1);
  WeightTables too_few_rows = Inputs().tables(sum);
  too_few_rows.values[3] = too_few_rows.values[3].slice(1, 1);
  CHECK_THROWS(sum(make_form(), too_few_rows));
  WeightForm unknown_column = make_form();
  unknown_column.factors[0].axes[0].column = 3;
  CHECK_THROWS(sum(unknown_column, Inputs().tables(sum)));
}

}  // namespace ligeia
