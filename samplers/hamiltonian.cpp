#include "ligeia/samplers/hamiltonian.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "adaptation.hpp"
#include "ligeia/core/error.hpp"
#include "starts.hpp"
#include "transition.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int kRoundLength = 50;
constexpr Index kLeastDraws = 100;
/// Before the metric fits, long trajectories are wasted.
constexpr int kEarlyTransitions = 50;
constexpr int kEarlyDepth = 6;

std::vector<Site> evaluate_sites(Problem& problem, const std::vector<VectorXd>& positions,
                                 const Tuning& tuning, EvaluationCounts& counts) {
  const Prior& prior = problem.prior();
  MatrixXd points(positions.size(), prior.dimension());
  for (Index i = 0; i < points.rows(); ++i) points.row(i) = prior.from_unbounded(positions[i]);
  const std::vector<Evaluation> results = problem.evaluate(
      points,
      {.kind = Request::Kind::force, .smoothing = tuning.smoothing, .penalty = tuning.penalty});
  counts.gradient += points.rows();

  std::vector<Site> sites;
  for (Index i = 0; i < points.rows(); ++i) {
    const Evaluation& result = results[i];
    const VectorXd excess = prior.margins(points.row(i)).cwiseMax(0);
    const double base = -positions[i].squaredNorm() / 2 - penalty(excess, tuning.penalty);
    const VectorXd force =
        result.force - 2 * tuning.penalty * (prior.margin_gradients().transpose() * excess);
    Site site{.position = positions[i],
              .log_density = base + result.log_likelihood - penalty(result.margins, tuning.penalty),
              .smoothed_log_density = base + result.smoothed_log_likelihood -
                                      penalty(result.smoothed_margins, tuning.penalty),
              .gradient = prior.pull_back(positions[i], force) - positions[i],
              .log_likelihood = result.log_likelihood,
              .gap = result.log_likelihood - result.smoothed_log_likelihood,
              .inside = excess.isZero(0) && (result.margins.array() <= 0).all()};
    counts.not_a_number += std::isnan(site.log_density) ? 1 : 0;
    if (std::isnan(site.log_density)) site.log_density = -std::numeric_limits<double>::infinity();
    sites.push_back(std::move(site));
  }
  return sites;
}

/// Every chain's transitions up to a common count. It leaves the sampler's state alone until
/// commit(), so that an interrupted round can be dropped.
class Round {
 public:
  Round(Problem& problem, const HamiltonianOptions& options, const HamiltonianState& state, int end)
      : problem_(problem), options_(options), state_(state), end_(end), counts_(state.evaluations) {
    std::vector<VectorXd> positions;
    positions.reserve(state.chains.size());
    for (const Chain& chain : state.chains) positions.push_back(chain.position);
    for (const Site& site : evaluate_sites(problem, positions, state.tuning, counts_)) {
      const std::size_t chain = walkers_.size();
      walkers_.push_back({.index = chain,
                          .number = state.transitions,
                          .added = {.step = state.chains[chain].step}});
      begin(walkers_.back(), site);
    }
  }

  /// Takes one leapfrog step in each chain that has work left. Returns whether any had.
  bool tick() {
    std::vector<Walker*> active;
    std::vector<VectorXd> positions;
    for (Walker& walker : walkers_) {
      if (walker.number == end_) continue;
      active.push_back(&walker);
      positions.push_back(walker.transition->pending());
    }
    if (active.empty()) return false;
    std::vector<Site> sites = evaluate_sites(problem_, positions, state_.tuning, counts_);
    for (std::size_t i = 0; i < active.size(); ++i) {
      if (active[i]->transition->accept(std::move(sites[i]))) finish(*active[i]);
    }
    return true;
  }

  void commit(HamiltonianState& state) const {
    for (const Walker& walker : walkers_) {
      Chain& chain = state.chains[walker.index];
      chain.position = walker.added.position;
      chain.step = walker.added.step;
      chain.divergences += walker.added.divergences;
      std::ranges::copy(walker.added.window, std::back_inserter(chain.window));
      std::ranges::copy(walker.added.draws, std::back_inserter(chain.draws));
    }
    state.transitions = end_;
    state.evaluations = counts_;
  }

 private:
  struct Walker {
    std::size_t index = 0;
    int number = 0;
    Chain added;
    std::unique_ptr<Transition> transition;
  };

  void begin(Walker& walker, const Site& site) const {
    const bool adapting = walker.number < options_.warmup;
    walker.transition = Transition::start(
        site,
        {.algorithm = options_.algorithm,
         .scale = &state_.tuning.scale,
         .step_size = adapting ? std::exp(walker.added.step.current) : state_.tuning.step_size,
         .max_depth = walker.number < kEarlyTransitions ? std::min(options_.max_depth, kEarlyDepth)
                                                        : options_.max_depth,
         .path_length = options_.path_length,
         .jump_coordinate = walker.number % site.position.size()},
        Random{options_.seed, walker.index, static_cast<std::uint64_t>(walker.number)});
  }

  void finish(Walker& walker) const {
    const Site site = walker.transition->chosen().site;
    Draw draw = walker.transition->statistics();
    Chain& added = walker.added;
    added.position = site.position;
    if (walker.number < options_.warmup) {
      update(added.step, draw.acceptance, options_.target_acceptance);
      added.window.push_back({.position = site.position,
                              .gradient = site.gradient,
                              .log_density = site.log_density,
                              .gap = site.gap,
                              .inside = site.inside});
    } else if (walker.number >= state_.first_kept) {
      added.divergences += draw.diverged ? 1 : 0;
      draw.point = problem_.prior().from_unbounded(site.position);
      if (site.inside) added.draws.push_back(std::move(draw));
    }
    if (++walker.number < end_) begin(walker, site);
  }

  Problem& problem_;
  const HamiltonianOptions& options_;
  const HamiltonianState& state_;
  int end_;
  EvaluationCounts counts_;
  std::vector<Walker> walkers_;
};

/// Throws unless some chain has lately passed every margin.
void require_passing_point(Problem& problem, const HamiltonianState& state) {
  MatrixXd points(state.chains.size(), problem.prior().dimension());
  Index row = 0;
  for (const Chain& chain : state.chains) {
    if (std::ranges::any_of(chain.window, &WarmupSample::inside)) return;
    points.row(row++) = problem.prior().from_unbounded(chain.position);
  }
  throw InputError("{}", problem.explain_rejection(points));
}

void require(std::string_view name, double value, double low, double high) {
  if (value >= low && value <= high) return;
  throw InputError("{} is {}; it must lie in [{}, {}]", name, value, low, high);
}

}  // namespace

void HamiltonianOptions::check() const {
  require("chains", chains, 2, 4096);
  require("warmup", warmup, 100, 1e6);
  require("min_ess", min_ess, 1, 1e8);
  require("max_r_hat", max_r_hat, 1.0001, 2);
  require("max_transitions", max_transitions, 20, 1e8);
  require("target_acceptance", target_acceptance, 0.1, 0.9999);
  require("max_depth", max_depth, 1, 20);
  require("path_length", path_length, 0.01, 1000);
}

HamiltonianSampler::HamiltonianSampler(Problem& problem, const HamiltonianOptions& options,
                                       HamiltonianState state)
    : problem_(&problem), options_(options), state_(std::move(state)) {
  options.check();
}

HamiltonianSampler::HamiltonianSampler(Problem& problem, const HamiltonianOptions& options)
    : HamiltonianSampler(problem, options, {.first_kept = options.warmup}) {
  const auto positions = find_starts(problem, options.chains, options.seed, state_.evaluations);
  VectorXd steepness = VectorXd::Ones(problem.prior().dimension());
  for (const Site& site : evaluate_sites(problem, positions, state_.tuning, state_.evaluations)) {
    if (site.gradient.allFinite()) steepness += site.gradient.cwiseAbs() / options.chains;
    state_.chains.push_back(
        {.position = site.position, .step = search_from(state_.tuning.step_size)});
  }
  state_.tuning.scale = steepness.cwiseInverse().cwiseSqrt().asDiagonal();
}

bool HamiltonianSampler::advance(const std::function<bool()>& interrupted) {
  const bool adapting = warming_up();
  const int stage_end = adapting ? window_end(state_.transitions, options_.warmup)
                                 : state_.first_kept + options_.max_transitions;
  Round round(*problem_, options_, state_, std::min(state_.transitions + kRoundLength, stage_end));
  while (round.tick()) {
    if (interrupted && interrupted()) return false;
  }
  round.commit(state_);
  if (!adapting) {
    update_convergence();
  } else if (state_.transitions == stage_end) {
    if (2 * state_.transitions > options_.warmup) require_passing_point(*problem_, state_);
    end_window(state_, options_.warmup);
  }
  return true;
}

void HamiltonianSampler::run() {
  while (!finished()) advance();
}

void HamiltonianSampler::discard_draws() {
  for (Chain& chain : state_.chains) {
    chain.draws.clear();
    chain.divergences = 0;
  }
  state_.first_kept = std::max(state_.transitions + kRoundLength, options_.warmup);
  state_.checked_draws = 0;
}

void HamiltonianSampler::update_convergence() {
  // Checking after each 5% of growth keeps its cost in proportion to the draws.
  const Index count = state_.draw_count();
  if (!finished() && (count < kLeastDraws || count < state_.checked_draws * 21 / 20)) return;
  Eigen::Array3Xd all(3, problem_->prior().dimension());
  for (Index i = 0; i < all.cols(); ++i) {
    const Convergence one = diagnose(state_.parameter(i));
    all.col(i) << one.r_hat, one.ess_bulk, one.ess_tail;
  }
  state_.worst = {.r_hat = all.row(0).maxCoeff<Eigen::PropagateNaN>(),
                  .ess_bulk = all.row(1).minCoeff<Eigen::PropagateNaN>(),
                  .ess_tail = all.row(2).minCoeff<Eigen::PropagateNaN>()};
  state_.checked_draws = count;
}

bool HamiltonianSampler::converged() const {
  const Convergence& worst = state_.worst;
  return state_.checked_draws > 0 && state_.checked_draws == state_.draw_count() &&
         worst.r_hat < options_.max_r_hat && worst.ess_bulk >= options_.min_ess &&
         worst.ess_tail >= options_.min_ess;
}

bool HamiltonianSampler::finished() const {
  return converged() || state_.transitions >= state_.first_kept + options_.max_transitions;
}

double HamiltonianSampler::transitions_to_go() const {
  const double taken = state_.transitions - state_.first_kept;
  const Convergence& worst = state_.worst;
  // Until there are diagnostics, ten transitions are taken to give one effective draw.
  double needed = 10 * options_.min_ess / options_.chains;
  if (state_.checked_draws > 0 && std::isfinite(worst.r_hat + worst.ess_tail)) {
    needed = taken * std::max(options_.min_ess / std::min(worst.ess_bulk, worst.ess_tail),
                              (worst.r_hat - 1) / (options_.max_r_hat - 1));
  }
  return std::max(std::min<double>(needed, options_.max_transitions) - taken, 0.0);
}

}  // namespace ligeia
