#include "round.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>

#include "adaptation.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

/// Before the metric fits, long trajectories are wasted.
constexpr int kEarlyTransitions = 50;
constexpr int kEarlyDepth = 6;
constexpr int kMaxExcursion = 25;
/// A transition is offered flow draws up to this ESS, unless their ESS per draw is under this.
constexpr double kOfferedEss = 4;
constexpr double kLeastEfficiency = 0.01;

class Round {
 public:
  Round(StandIn& problem, const HamiltonianOptions& options, std::uint64_t seed, int end,
        const HamiltonianState& state)
      : problem_(problem),
        options_(options),
        seed_(seed),
        end_(end),
        state_(state),
        random_{seed, state.chains.size(), static_cast<std::uint64_t>(end)} {
    for (const Chain& chain : state.chains) {
      walkers_.push_back({.index = walkers_.size(),
                          .number = state.transitions,
                          .added = {.position = chain.position,
                                    .last_inside = chain.last_inside,
                                    .excursion = chain.excursion,
                                    .step = chain.step}});
      if (state.transitions < options.warmup || !problem.exact().has_stand_in()) continue;
      walkers_.back().corrector.emplace(problem, state.tuning.penalty);
      // Warm-up knew only the stand-in's margins.
      if (state.transitions == options.warmup) walkers_.back().added.last_inside = {};
    }
    if (state.jumps.efficiency > kLeastEfficiency) {
      offers_each_ = std::min(options.jumps,
                              static_cast<int>(std::ceil(kOfferedEss / state.jumps.efficiency)));
      const Index transitions = std::ssize(walkers_) * (end - state.transitions);
      offers_ = propose(problem, state.jumps.flow, transitions * offers_each_, random_);
    }
  }

  /// Takes one step in each chain that has work left. Returns whether any had.
  bool tick() {
    std::vector<Walker*> active;
    std::vector<VectorXd> positions;
    for (Walker& walker : walkers_) {
      if (walker.number == end_) continue;
      active.push_back(&walker);
      positions.push_back(walker.transition ? walker.transition->pending() : walker.added.position);
    }
    if (active.empty()) return false;
    gradients_ += std::ssize(active);
    std::vector<Site> sites = evaluate_sites(problem_, positions, state_.tuning);
    for (std::size_t i = 0; i < active.size(); ++i) {
      if (!active[i]->transition) {
        begin(*active[i], sites[i]);
      } else if (active[i]->transition->accept(std::move(sites[i]))) {
        finish(*active[i]);
      }
    }
    return true;
  }

  void commit(HamiltonianState& state) const {
    for (const Walker& walker : walkers_) {
      Chain& chain = state.chains[walker.index];
      chain.position = walker.added.position;
      chain.last_inside = walker.added.last_inside;
      chain.excursion = walker.added.excursion;
      chain.step = walker.added.step;
      chain.divergences += walker.added.divergences;
      chain.jumped += walker.added.jumped;
      if (walker.corrector) {
        chain.moves += walker.corrector->moves;
        chain.upheld += walker.corrector->upheld;
      }
      std::ranges::copy(walker.added.window, std::back_inserter(chain.window));
      std::ranges::copy(walker.added.draws, std::back_inserter(chain.draws));
    }
    if (state.transitions >= state.first_kept) {
      state.kept_values += std::ssize(offers_);
      state.kept_gradients += gradients_;
    }
    state.transitions = end_;
  }

 private:
  struct Walker {
    std::size_t index = 0;
    int number = 0;
    Chain added;
    /// Empty while the chain's position has yet to be evaluated.
    std::unique_ptr<Transition> transition;
    /// Set after warm-up, if the chain moves by a stand-in.
    std::optional<Corrector> corrector;
  };

  /// Offered in half of the transitions, so that the side a chain is on is soon forgotten.
  std::optional<Transition::Mirror> offer_mirror(const Site& site) {
    const Prior& prior = problem_.prior();
    const VectorXd point = prior.from_unbounded(site.position);
    const std::optional<VectorXd> image = problem_.mirror_image(point);
    if (!image) return std::nullopt;
    const double log_ratio =
        prior.unconstrained_log_density(*image) - prior.unconstrained_log_density(point);
    if (!std::isfinite(log_ratio) || random_.uniform() < 0.5) return std::nullopt;
    return Transition::Mirror{prior.to_unbounded(*image), log_ratio};
  }

  void begin(Walker& walker, const Site& site) {
    decltype(Transition::Settings::upholds) upholds;
    if (walker.corrector) {
      upholds = [this, &corrector = *walker.corrector](const VectorXd& from, const VectorXd& to) {
        return corrector.upholds(from, to, random_);
      };
    }
    const bool adapting = walker.number < options_.warmup;
    walker.transition = Transition::start(
        site,
        {.algorithm = options_.algorithm,
         .scale = &state_.tuning.scale,
         .step_size = adapting ? std::exp(walker.added.step.current) : state_.tuning.step_size,
         .max_depth = walker.number < kEarlyTransitions ? std::min(options_.max_depth, kEarlyDepth)
                                                        : options_.max_depth,
         .path_length = options_.path_length,
         .jump_coordinate = walker.number % site.position.size(),
         // In warm-up, the gap between the two sides would widen the metric.
         .mirror = adapting ? std::nullopt : offer_mirror(site),
         .upholds = upholds},
        Random{seed_, walker.index, static_cast<std::uint64_t>(walker.number)});
  }

  void finish(Walker& walker) {
    const Site site = walker.transition->chosen().site;
    Draw draw = walker.transition->statistics();
    Chain& added = walker.added;
    added.position = site.position;
    const bool inside = walker.corrector ? walker.corrector->passes(site.position) : site.inside;
    const bool jumped = jump(walker, site);
    const bool recalled = recall(added, inside);
    if (walker.number < options_.warmup) {
      update(added.step, draw.acceptance, options_.target_acceptance);
      added.window.push_back({.position = site.position,
                              .gradient = site.gradient,
                              .log_density = site.log_density,
                              .log_likelihood = site.log_likelihood,
                              .gap = site.gap,
                              .inside = site.inside});
    } else if (walker.number >= state_.first_kept) {
      added.divergences += draw.diverged ? 1 : 0;
      added.jumped += jumped ? 1 : 0;
      draw.point = problem_.prior().from_unbounded(recalled ? added.position : site.position);
      if (inside || recalled) added.draws.push_back(std::move(draw));
    }
    walker.transition.reset();
    if (++walker.number < end_ && !jumped && !recalled) begin(walker, site);
  }

  /// Beyond a cut, a spike of Monte Carlo noise can outweigh the penalty and trap a chain. So a
  /// long excursion is rejected as a whole, like any other proposal.
  static bool recall(Chain& chain, bool inside) {
    if (inside) {
      chain.last_inside = chain.position;
      chain.excursion = 0;
    }
    if (inside || chain.last_inside.size() == 0 || ++chain.excursion < kMaxExcursion) return false;
    chain.position = chain.last_inside;
    chain.excursion = 0;
    return true;
  }

  /// Offers the chain some of the flow's draws in turn, under Metropolis' rule. The moves are
  /// between points that pass, where the penalised density is the posterior's.
  bool jump(Walker& walker, const Site& site) {
    if (offers_.empty() || !site.inside) return false;
    const Flow::Mapped here = state_.jumps.flow.to_latent(site.position.transpose());
    double log_weight =
        site.log_likelihood + log_prior_ratio(problem_.prior(), here)[0] - std::log(offers_.size());
    const std::size_t turn = (walker.number - state_.transitions) * walkers_.size() + walker.index;
    for (const Probe& offer : std::span(offers_).subspan(turn * offers_each_, offers_each_)) {
      if (std::log(random_.uniform()) < offer.log_weight() - log_weight) {
        log_weight = offer.log_weight();
        walker.added.position = offer.position;
      }
    }
    if (walker.added.position == site.position) return false;
    if (!walker.corrector ||
        walker.corrector->upholds_inside(site.position, walker.added.position, random_))
      return true;
    walker.added.position = site.position;
    return false;
  }

  Problem& problem_;
  const HamiltonianOptions& options_;
  std::uint64_t seed_;
  int end_;
  const HamiltonianState& state_;
  Random random_;
  std::vector<Walker> walkers_;
  Probes offers_;
  int offers_each_ = 0;
  std::int64_t gradients_ = 0;
};

}  // namespace

std::vector<Site> evaluate_sites(Problem& problem, const std::vector<VectorXd>& positions,
                                 const Tuning& tuning) {
  const Prior& prior = problem.prior();
  MatrixXd points(positions.size(), prior.dimension());
  for (Index i = 0; i < points.rows(); ++i) points.row(i) = prior.from_unbounded(positions[i]);
  const std::vector<Evaluation> results = problem.evaluate(
      points,
      {.kind = Request::Kind::force, .smoothing = tuning.smoothing, .penalty = tuning.penalty});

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
              .inside = excess.isZero(0) && result.passes()};
    if (std::isnan(site.log_density)) site.log_density = -std::numeric_limits<double>::infinity();
    sites.push_back(std::move(site));
  }
  return sites;
}

void take_round(StandIn& problem, const HamiltonianOptions& options, std::uint64_t seed, int end,
                HamiltonianState& state) {
  Round round(problem, options, seed, end, state);
  while (round.tick()) {
  }
  round.commit(state);
}

}  // namespace ligeia
