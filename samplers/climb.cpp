#include "climb.hpp"

#include <algorithm>
#include <cmath>

#include "probes.hpp"
#include "quasi_newton.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr double kPenalty = 100;
/// An optimum keeps about this far inside a margin, so that it passes on finer grids too.
constexpr double kClearance = 1e-3;
/// Rounds of the augmented Lagrangian, which moves the penalty's wall until the optimum passes.
constexpr int kExactRounds = 4;
constexpr double kSmoothedTolerance = 0.01;
constexpr double kExactTolerance = 1e-3;
/// In a stage, for each parameter.
constexpr Index kMaxEvaluations = 60;
/// The prior's map of the simplex is singular on the cube's faces.
constexpr double kFace = 1e-9;

/// The prior's unit cube, but linear in parameters with normal priors, whose tails it would crush.
class Chart {
 public:
  explicit Chart(const Prior& prior) : prior_(&prior) {
    for (Index i = 0; i < prior.dimension(); ++i) {
      if (prior.distribution(i).kind != Distribution::Kind::normal) continue;
      const auto [low, high] = fitted_range(prior, i);
      lines_.push_back({i, low, high - low});
    }
  }

  [[nodiscard]] VectorXd point(const VectorXd& place) const {
    VectorXd point = prior_->from_unit_cube(off_faces(place));
    for (const auto& [i, low, width] : lines_) point[i] = low + width * off_faces(place)[i];
    return point;
  }
  [[nodiscard]] VectorXd place(const VectorXd& point) const {
    VectorXd place = prior_->to_unit_cube(point);
    for (const auto& [i, low, width] : lines_) place[i] = (point[i] - low) / width;
    return place.unaryExpr(
        [](double x) { return std::abs(x - 0.5) > 0.5 - 2 * kFace ? std::round(x) : x; });
  }
  [[nodiscard]] VectorXd pull_back(const VectorXd& place, const VectorXd& gradient) const {
    VectorXd result = prior_->pull_back_to_cube(off_faces(place), gradient);
    for (const auto& [i, low, width] : lines_) result[i] = gradient[i] * width;
    return result;
  }

 private:
  struct Line {
    Index parameter;
    double low;
    double width;
  };
  static VectorXd off_faces(const VectorXd& place) {
    return place.cwiseMax(kFace).cwiseMin(1 - kFace);
  }

  const Prior* prior_;
  std::vector<Line> lines_;
};

class Climber {
 public:
  Climber(const Climb& climb, const Prior& prior, const VectorXd& start)
      : best{.point = start, .value = kNever},
        climb_(&climb),
        prior_(&prior),
        chart_(prior),
        steps_(chart_.place(start)) {}

  [[nodiscard]] VectorXd pending() const { return chart_.point(steps_.pending()); }

  void begin_stage() {
    steps_.restart();
    best.converged = false;
    fresh_ = true;
  }

  /// Takes the evaluation of pending(), which holds a force unless `exact`.
  void accept(const Evaluation& result, bool exact) {
    const VectorXd point = pending();
    const Index own = prior_->margin_gradients().rows();
    VectorXd margins(own + result.margins.size());
    margins << prior_->margins(point), result.margins;
    if (shifts_.size() == 0) shifts_ = VectorXd::Zero(margins.size());
    if (fresh_ && exact) shifts_ = ((shifts_ + margins).array() + kClearance).max(0);
    fresh_ = false;

    const auto [extra, slope] = additions(point, result.log_likelihood, margins);
    const VectorXd excess = (margins + shifts_).cwiseMax(0);
    double value = extra - penalty(excess.head(own), kPenalty);
    VectorXd gradient =
        slope - 2 * kPenalty * (prior_->margin_gradients().transpose() * excess.head(own));
    if (exact) {
      const VectorXd rest = excess.tail(result.margins.size());
      value += result.log_likelihood - penalty(rest, kPenalty);
      gradient += result.gradient - 2 * kPenalty * (result.margin_gradients.transpose() * rest);
    } else {
      value += result.smoothed_log_likelihood - penalty(result.smoothed_margins, kPenalty);
      gradient += result.force;
    }
    best.converged = steps_.accept(value, chart_.pull_back(steps_.pending(), gradient),
                                   exact ? kExactTolerance : kSmoothedTolerance);
  }

  Optimum best;

 private:
  /// What the prior and the pin add to ln L, and its gradient. Notes a new best point too.
  std::pair<double, VectorXd> additions(const VectorXd& point, double log_likelihood,
                                        const VectorXd& margins) {
    double log_prior = 0;
    VectorXd slope = VectorXd::Zero(point.size());
    if (climb_->objective == Objective::posterior) {
      log_prior = prior_->unconstrained_log_density(point);
      slope = prior_->log_density_gradient(point);
    }
    double cost = 0;
    if (const auto& pin = climb_->pin) {
      cost = std::pow(pin->offset(point), 2);
      slope[pin->parameter] -= 2 * pin->offset(point) / pin->width;
    }
    if ((margins.array() <= -kClearance / 2).all() && log_likelihood + log_prior - cost > score_) {
      best.point = point;
      best.value = log_likelihood + log_prior;
      score_ = best.value - cost;
    }
    return {log_prior - cost, slope};
  }

  const Climb* climb_;
  const Prior* prior_;
  Chart chart_;
  QuasiNewton steps_;
  VectorXd shifts_;  ///< Of the walls, inwards from the margins: the prior's, then the problem's.
  double score_ = kNever;
  bool fresh_ = true;
};

void take_stage(std::vector<Climber>& climbers, Problem& problem, const Request& request) {
  std::vector<Climber*> active;
  for (Climber& climber : climbers) active.emplace_back(&climber)->begin_stage();
  const Index dimension = problem.prior().dimension();
  for (Index tick = 0; tick < kMaxEvaluations * (dimension + 3) && !active.empty(); ++tick) {
    MatrixXd points(active.size(), dimension);
    for (Index i = 0; i < points.rows(); ++i) points.row(i) = active[i]->pending();
    for (std::size_t i = 0; const Evaluation& result : problem.evaluate(points, request)) {
      active[i++]->accept(result, request.kind == Request::Kind::gradients);
    }
    std::erase_if(active, [](const Climber* climber) { return climber->best.converged; });
  }
}

}  // namespace

std::array<double, 2> fitted_range(const Prior& prior, Index parameter) {
  const Distribution& d = prior.distribution(parameter);
  if (d.kind != Distribution::Kind::normal) return {d.low, d.high};
  return {d.quantile(1e-15), d.quantile(1 - 1e-15)};
}

Eigen::ArrayXd objective_at(Problem& problem, Objective objective, const MatrixXd& points,
                            bool cut) {
  Eigen::ArrayXd values(points.rows());
  std::vector<Index> allowed;
  for (Index i = 0; i < points.rows(); ++i) {
    values[i] = problem.prior().log_density(points.row(i));
    if (std::isfinite(values[i])) allowed.push_back(i);
  }
  if (objective == Objective::likelihood) values(allowed) = 0;
  const auto results = problem.evaluate(points(allowed, Eigen::placeholders::all), {});
  for (std::size_t i = 0; i < results.size(); ++i) {
    const bool passes = !cut || results[i].passes();
    values[allowed[i]] += passes ? std::fmax(results[i].log_likelihood, kNever) : kNever;
  }
  return values;
}

std::vector<Optimum> Climb::from(const std::vector<VectorXd>& starts, Problem& problem) const {
  std::vector<Climber> climbers;
  climbers.reserve(starts.size());
  for (const VectorXd& start : starts) climbers.emplace_back(*this, problem.prior(), start);
  for (const double smoothing : smoothings) {
    take_stage(climbers, problem,
               {.kind = Request::Kind::force, .smoothing = smoothing, .penalty = kPenalty});
  }
  for (int round = 0; round < kExactRounds; ++round) {
    take_stage(climbers, problem, {.kind = Request::Kind::gradients});
  }
  std::vector<Optimum> optima;
  std::ranges::transform(climbers, std::back_inserter(optima), &Climber::best);
  return optima;
}

}  // namespace ligeia
