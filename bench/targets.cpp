#include "targets.hpp"

#include <fmt/format.h>

#include <Eigen/QR>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "ligeia/samplers/weights.hpp"

namespace ligeia {
namespace {

using Eigen::MatrixXd;
using Eigen::Vector2d;
using Eigen::VectorXd;
using std::numbers::pi;

double first(const VectorXd& x) { return x[0]; }
double first_is_positive(const VectorXd& x) { return x[0] > 0 ? 1 : 0; }
double squared_norm(const VectorXd& x) { return x.squaredNorm(); }

ValueAndGradient mix(const ValueAndGradient& a, const ValueAndGradient& b) {
  const double total = log_sum(a.value, b.value);
  return {total, std::exp(a.value - total) * a.gradient + std::exp(b.value - total) * b.gradient};
}

KnownTarget rotated() {
  const MatrixXd rotation = Random{1}.normal(10, 10).householderQr().householderQ();
  const VectorXd log_precisions = VectorXd::LinSpaced(10, 0, std::log(100));
  const MatrixXd whiten = log_precisions.array().exp().matrix().asDiagonal() * rotation;
  const auto formula = [=](const VectorXd& x) {
    const auto [value, gradient] = unit_gaussian(whiten * x);
    return ValueAndGradient{value + log_precisions.sum(), whiten.transpose() * gradient};
  };
  return {"rotated", Target(box(10, 10), formula), -10 * std::log(20),
          [=](const VectorXd& x) { return (whiten * x).squaredNorm(); }, 10};
}

KnownTarget two_modes() {
  const auto formula = [](const VectorXd& x) {
    ValueAndGradient left = unit_gaussian(x + 4 * VectorXd::Unit(10, 0));
    ValueAndGradient right = unit_gaussian(x - 4 * VectorXd::Unit(10, 0));
    left.value += std::log(0.3);
    right.value += std::log(0.7);
    return mix(left, right);
  };
  return {"two_modes", Target(box(10, 10), formula), -10 * std::log(20), first_is_positive, 0.7};
}

KnownTarget ball() {
  Target target(box(20, 10), unit_gaussian);
  target.margin = [](const VectorXd& x) {
    return ValueAndGradient{std::log(x.squaredNorm() / 15), 2 * x / x.squaredNorm()};
  };
  return {"ball", target, -61.4126, squared_norm, 12.3226};
}

KnownTarget tail() {
  Target target(box(3, 10), unit_gaussian);
  target.margin = [](const VectorXd& x) {
    return ValueAndGradient{x[0] + 1, VectorXd::Unit(3, 0)};
  };
  return {"tail", target, -1.8410 - 3 * std::log(20), first, -1.5251};
}

KnownTarget stepped() {
  Target target(box(3, 10), unit_gaussian);
  target.step = -1;
  return {"step", target, -0.3799 - 3 * std::log(20), first_is_positive, 0.2689};
}

KnownTarget banana() {
  const auto formula = [](const VectorXd& x) {
    const double off = x[1] - 0.03 * (x[0] * x[0] - 100);
    return ValueAndGradient{-x[0] * x[0] / 200 - off * off / 2 - std::log(20 * pi),
                            Vector2d(-x[0] / 100 + off * 0.06 * x[0], -off)};
  };
  return {"banana", Target(box(2, 200), formula), -2 * std::log(400),
          [](const VectorXd& x) { return x[1] * x[1]; }, 19};
}

KnownTarget funnel() {
  PriorDefinition prior = box(3, 5000);
  prior.free[0].distribution = {.kind = Distribution::Kind::normal, .sigma = 3};
  const auto formula = [](const VectorXd& x) {
    const double half_norm = x.tail(2).squaredNorm() * std::exp(-x[0]) / 2;
    ValueAndGradient result{-half_norm - x[0] - std::log(2 * pi), -x * std::exp(-x[0])};
    result.gradient[0] = half_norm - 1;
    return result;
  };
  return {"funnel", Target(prior, formula), -2 * std::log(10000),
          [](const VectorXd& x) { return x[0] < -5 ? 1 : 0; }, 0.0478};
}

KnownTarget rosenbrock() {
  const auto formula = [](const VectorXd& x) {
    const double off = x[1] - x[0] * x[0];
    return ValueAndGradient{-std::pow(1 - x[0], 2) - 100 * off * off,
                            Vector2d(2 * (1 - x[0]) + 400 * off * x[0], -200 * off)};
  };
  // x is a normal of mean 1 and variance 1/2, which the box cuts at about the root of 5.
  const double below_zero = std::erfc(1.0) / std::erfc(1 - std::sqrt(5));
  return {"rosenbrock", Target(box(2, 5), formula), -5.8041, first_is_positive, 1 - below_zero};
}

KnownTarget eggbox() {
  const Distribution side{.low = 0, .high = 10 * pi};
  const auto formula = [](const VectorXd& x) {
    const Eigen::Array2d cosines = (x.array() / 2).cos();
    const double base = 2 + cosines.prod();
    return ValueAndGradient{std::pow(base, 5),
                            -2.5 * std::pow(base, 4) * (x.array() / 2).sin() * cosines.reverse()};
  };
  // Of 12.5 whole peaks, the edge at x = 0 has two halves and a quarter.
  return {"eggbox", Target({.free = {{"x0", side}, {"x1", side}}}, formula), 235.856,
          [](const VectorXd& x) { return x[0] < pi ? 1 : 0; }, 0.1};
}

KnownTarget shells(int dimension, double log_evidence) {
  const auto shell = [](const VectorXd& x, double centre) {
    const VectorXd offset = x - centre * VectorXd::Unit(x.size(), 0);
    const double off = (offset.norm() - 2) / 0.1;
    return ValueAndGradient{-off * off / 2 - std::log(2 * pi * 0.01) / 2,
                            -off / 0.1 * offset.normalized()};
  };
  const auto formula = [=](const VectorXd& x) { return mix(shell(x, -3.5), shell(x, 3.5)); };
  return {fmt::format("shells_{}", dimension), Target(box(dimension, 6), formula), log_evidence,
          first_is_positive, 0.5};
}

}  // namespace

ValueAndGradient unit_gaussian(const VectorXd& x) {
  return {-(x.squaredNorm() + static_cast<double>(x.size()) * std::log(2 * pi)) / 2, -x};
}

PriorDefinition box(int dimension, double reach) {
  PriorDefinition definition;
  for (int i = 0; i < dimension; ++i) {
    definition.free.push_back({fmt::format("x{}", i), {.low = -reach, .high = reach}});
  }
  return definition;
}

std::vector<Evaluation> Target::evaluate(const MatrixXd& points, const Request& request) {
  std::vector<Evaluation> results;
  for (const auto& row : points.rowwise()) {
    const VectorXd x = row;
    const auto [value, gradient] = log_likelihood_(x);
    const double width = 0.3 * std::max(request.smoothing, 1e-3);
    const double ramp = 1 / (1 + std::exp(-x[0] / width));
    Evaluation result{.log_likelihood = value + (x[0] > 0 ? step : 0),
                      .smoothed_log_likelihood = value + step * ramp,
                      .force = gradient,
                      .gradient = gradient,
                      .margin_gradients = MatrixXd(0, x.size())};
    result.force[0] += step * ramp * (1 - ramp) / width;
    if (margin) {
      const ValueAndGradient cut = margin(x);
      result.margins = result.smoothed_margins = VectorXd::Constant(1, cut.value);
      result.margin_gradients = cut.gradient.transpose();
      result.force -= 2 * request.penalty * std::max(cut.value, 0.0) * cut.gradient;
    }
    results.push_back(std::move(result));
  }
  return results;
}

Measured KnownTarget::measure(const Samples& samples) const {
  const MatrixXd values = VectorXd::NullaryExpr(samples.points.rows(), [&](Eigen::Index i) {
                            return quantity(samples.points.row(i));
                          }).reshaped(Eigen::AutoSize, samples.chains);
  const double variance = (values.array() - values.mean()).square().mean();
  const double ess = samples.resampled_ess ? *samples.resampled_ess : effective_sample_size(values);
  return {values.mean(), std::sqrt(variance / ess)};
}

std::vector<KnownTarget> known_targets() {
  return {{"gaussian", Target(box(20, 10), unit_gaussian), -20 * std::log(20), squared_norm, 20},
          rotated(),
          two_modes(),
          ball(),
          tail(),
          stepped(),
          banana(),
          funnel(),
          rosenbrock(),
          eggbox(),
          shells(2, -1.746),
          shells(10, -14.590),
          shells(20, -36.087),
          shells(30, -60.128)};
}

KnownTarget known_target(const std::string& name) {
  for (const KnownTarget& target : known_targets()) {
    if (target.name == name) return target;
  }
  throw std::out_of_range("there is no target " + name);
}

}  // namespace ligeia
