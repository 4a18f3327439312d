#include "ligeia/core/replay.hpp"

#include <catch2/catch_test_macros.hpp>
#include <limits>

#include "emulator/emulated_gpu.hpp"
#include "ligeia/core/gpu_replay.hpp"
#include "simd_targets.hpp"
#include "tensors.hpp"

namespace ligeia {
namespace {

constexpr std::int64_t kSize = 30;

std::span<const double> span_of(const Tensor& vector) {
  return {vector.const_data_ptr<double>(), static_cast<std::size_t>(vector.numel())};
}

/// Records at one input, and compares with LibTorch at others.
void check_replay(const Replay::Function& function, const std::vector<Tensor>& inputs) {
  for_each_simd_target([&] {
    Replay replay(function, span_of(at::linspace(1, 2, inputs[0].numel(), at::kDouble)));
    for (const Tensor& input : inputs) {
      const std::span<const double> result = replay(span_of(input));
      const Tensor got = at::tensor(at::ArrayRef(result.data(), result.size()), at::kDouble);
      const Tensor expected = function(input.clone()).detach().flatten();
      CAPTURE(input, got, expected);
      CHECK(at::allclose(got, expected, 1e-12, 1e-13, /*equal_nan=*/true));
    }
  });
}

/// The same for all of `functions` at once, since compiling takes long.
void check_gpu_replay(const std::vector<Replay::Function>& functions, const Tensor& inputs) {
  const auto together = [&](const Tensor& x) {
    std::vector<Tensor> results;
    results.reserve(functions.size());
    for (const auto& function : functions) results.push_back(function(x.detach()).flatten());
    return at::cat(results);
  };
  GpuReplay replay(std::make_shared<EmulatedGpu>(), together,
                   span_of(at::linspace(1, 2, inputs.size(1), at::kDouble)));
  Eigen::MatrixXd results =
      replay(Eigen::MatrixXd::Map(inputs.const_data_ptr<double>(), inputs.size(1), inputs.size(0)));
  for (std::int64_t i = 0; i < inputs.size(0); ++i) {
    const Tensor got = at::from_blob(results.col(i).data(), {results.rows()}, at::kDouble);
    const Tensor wrong = ~at::isclose(got, together(inputs[i]), 1e-12, 1e-13, /*equal_nan=*/true);
    CAPTURE(i, wrong.nonzero());
    CHECK(!wrong.any().item<bool>());
  }
}

Replay::Function with_gradient(const Replay::Function& function) {
  return [function](const Tensor& x) {
    const Tensor value = function(x.requires_grad_()).flatten();
    return at::cat({value, gradient(value.square(), x)});
  };
}

std::vector<Tensor> random_inputs() {
  at::manual_seed(1);
  return at::randn({4, kSize}, at::kDouble).unbind();
}

std::vector<Replay::Function> element_wise() {
  return {[](const Tensor& x) { return x.exp(); },
          [](const Tensor& x) { return x.log(); },
          [](const Tensor& x) { return x.log1p(); },
          [](const Tensor& x) { return x.sqrt() - x.reciprocal(); },
          [](const Tensor& x) { return x.abs() * x.ceil(); },
          [](const Tensor& x) { return at::softplus(x, 2, 40); },
          [](const Tensor& x) { return x.clamp(-0.5, 0.7) + x.clamp_min(0) - x.clamp_max(1); },
          [](const Tensor& x) { return at::maximum(x, x.flip(0)) - 2 * at::minimum(x, x.roll(1)); },
          [](const Tensor& x) { return at::where((x > 0).logical_and(x <= 1), x.square(), 3 - x); },
          [](const Tensor& x) { return x.pow(3) + at::div(x, 0.3, "floor").detach() + x.erf(); }};
}

std::vector<Replay::Function> structural() {
  return {[](const Tensor& x) { return x.view({2, 3, 5}).sum({0, 2}).exp(); },
          [](const Tensor& x) { return x.view({5, 6}).t().amax(1) * x.amin(); },
          [](const Tensor& x) { return x.view({5, 6}) * x.slice(0, 0, 5).unsqueeze(1) / x[7]; },
          [](const Tensor& x) { return at::stack({x, 2 * x}, 1).square().cumsum(0); },
          [](const Tensor& x) { return at::cat({x.slice(0, 1, 20, 3), x.expand({2, -1}).sum(0)}); },
          [](const Tensor& x) { return x.gather(0, x.argsort()).square() * at::arange(kSize); },
          [](const Tensor& x) { return at::ones_like(x).add_(x).mul_(x) + (x > 0).sum(); },
          [](const Tensor& x) { return x.to(at::kFloat).to(at::kDouble) + (3 * x).to(at::kLong); }};
}

}  // namespace

TEST_CASE("A replay gives LibTorch's values and gradients") {
  for (const auto& functions : {element_wise(), structural()}) {
    for (const Replay::Function& function : functions) {
      check_replay(with_gradient(function), random_inputs());
    }
  }
}

TEST_CASE("A replay gives LibTorch's values at zero, infinity and NaN") {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const Tensor special =
      row({0, -1, 1, 800, -800, 1e300, -1e300, kInfinity, -kInfinity, std::nan("")})[0];
  for (const Replay::Function& function : element_wise()) check_replay(function, {special});
  check_gpu_replay(element_wise(), special.unsqueeze(0));
}

TEST_CASE("An emulated GPU's replay gives LibTorch's values and gradients") {
  for (std::vector<Replay::Function> functions : {element_wise(), structural()}) {
    for (Replay::Function& function : functions) function = with_gradient(function);
    check_gpu_replay(functions, at::stack(random_inputs()));
  }
}

TEST_CASE("A replay refuses a function that branches on its input") {
  const auto branching = [](const Tensor& x) { return number(x[0]) > 0 ? x : -x; };
  CHECK_THROWS_AS(Replay(branching, span_of(random_inputs()[0])), std::logic_error);
}

}  // namespace ligeia
