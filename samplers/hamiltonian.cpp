#include "ligeia/samplers/hamiltonian.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "adaptation.hpp"
#include "ligeia/core/error.hpp"
#include "round.hpp"
#include "starts.hpp"

namespace ligeia {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr int kRoundLength = 50;
constexpr Index kLeastDraws = 100;
/// The flow for jumps learns the prior times each of these powers of L in turn: the wider density
/// leads it to branches that warm-up has hardly visited. A power takes so many batches of draws, or
/// fewer if they reach this ESS per draw.
constexpr std::array kJumpPowers{0.4, 0.8};
constexpr int kJumpRounds = 4;
constexpr double kJumpEfficiency = 0.4;
constexpr Index kJumpDrawsPerParameter = 400;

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

/// The later warm-up draws that pass.
Probes settled_probes(const HamiltonianState& state) {
  Probes probes;
  for (const Chain& chain : state.chains) {
    for (const WarmupSample& sample : chain.settled) {
      if (sample.inside) probes.push_back({sample.position, {0, sample.log_likelihood}});
    }
  }
  return probes;
}

class HamiltonianSampler final : public Sampler {
 public:
  HamiltonianSampler(Problem& problem, std::uint64_t seed, const HamiltonianOptions& options)
      : problem_(problem), seed_(seed), options_(options), state_{.first_kept = options.warmup} {}

  void advance() override {
    if (state_.chains.empty()) {
      start();
    } else if (state_.transitions < options_.warmup) {
      warm_up();
    } else if (training_jumps()) {
      train_jumps();
    } else {
      take_round(problem_, options_, seed_, std::min(state_.transitions + kRoundLength, cap()),
                 state_);
      update_convergence();
    }
  }

  [[nodiscard]] bool finished() const override {
    return converged() || state_.transitions >= cap();
  }

  [[nodiscard]] Samples samples() const override {
    if (state_.draw_count() < 4) {
      throw InputError(
          "a chain kept next to no draws in sampler.max_transitions; raise that, or loosen the "
          "stability rule");
    }
    const auto each = [&](const auto& quantity) -> VectorXd {
      return state_.collect(quantity).reshaped();
    };
    Samples samples{
        .points = MatrixXd(state_.draw_count() * options_.chains, problem_.prior().dimension()),
        .chains = options_.chains,
        .converged = converged(),
        .statistics = {{"energy", each(&Draw::energy)},
                       {"diverging", each(&Draw::diverged)},
                       {"acceptance_rate", each(&Draw::acceptance)},
                       {"step_size", each([&](const Draw&) { return state_.tuning.step_size; })},
                       {"tree_depth", each(&Draw::depth)},
                       {"n_steps", each(&Draw::steps)}},
        .diagnostics = diagnostics()};
    for (Index i = 0; i < samples.points.cols(); ++i)
      samples.points.col(i) = state_.parameter(i).reshaped();
    return samples;
  }

  [[nodiscard]] Status status() const override {
    Status status{.text = fmt::format("warm-up {}/{}", state_.transitions, options_.warmup),
                  .rounds_to_go = transitions_to_go() / kRoundLength};
    if (state_.transitions == options_.warmup && options_.jumps > 0)
      status.text = "training the flow for jumps";
    if (state_.transitions <= options_.warmup) return status;
    status.upheld_share = upheld_share();
    status.has_draws = state_.draw_count() >= kRoundLength / 2;
    status.text = fmt::format("{} draws a chain", state_.draw_count());
    if (state_.checked_draws > 0) {
      status.text +=
          fmt::format(", least ESS {:.0f}, worst R-hat {:.3f}",
                      std::min(state_.worst.ess_bulk, state_.worst.ess_tail), state_.worst.r_hat);
    }
    return status;
  }

  [[nodiscard]] nlohmann::json save() const override { return state_; }
  void load(const nlohmann::json& state) override { state_ = state; }

  bool discard_draws() override {
    for (Chain& chain : state_.chains) chain = {.position = chain.position};
    state_.first_kept = state_.transitions + kRoundLength;
    state_.checked_draws = state_.kept_values = state_.kept_gradients = 0;
    return true;
  }

 private:
  void start() {
    const auto positions = find_starts(problem_, options_.chains, seed_);
    VectorXd steepness = VectorXd::Ones(problem_.prior().dimension());
    for (const Site& site : evaluate_sites(problem_, positions, state_.tuning)) {
      if (site.gradient.allFinite()) steepness += site.gradient.cwiseAbs() / options_.chains;
      state_.chains.push_back({.position = site.position,
                               .last_inside = site.inside ? site.position : VectorXd(),
                               .step = search_from(state_.tuning.step_size)});
    }
    state_.tuning.scale = steepness.cwiseInverse().cwiseSqrt().asDiagonal();
  }

  void warm_up() {
    const int end = window_end(state_.transitions, options_.warmup);
    take_round(problem_, options_, seed_, std::min(state_.transitions + kRoundLength, end), state_);
    if (state_.transitions < end) return;
    if (2 * end > options_.warmup) require_passing_point(problem_, state_);
    end_window(state_, options_.warmup);
  }

  [[nodiscard]] bool training_jumps() const {
    return options_.jumps > 0 && (state_.jump_rounds == 0 || !state_.jumps.pool.probes.empty());
  }

  void train_jumps() {
    PosteriorProposal& jumps = state_.jumps;
    Random random{seed_, state_.chains.size() + 1, static_cast<std::uint64_t>(state_.jump_rounds)};
    const Index count =
        kJumpDrawsPerParameter * std::clamp<Index>(problem_.prior().dimension(), 5, 25);
    if (state_.jump_rounds == 0) {
      jumps = PosteriorProposal::from_draws(problem_, settled_probes(state_), count, random);
      jumps.aim_at(kJumpPowers[0]);
      for (Chain& chain : state_.chains) chain.settled.clear();
    } else {
      jumps.draw(problem_, count, random);
      if (state_.jump_rounds % kJumpRounds == 0 || jumps.efficiency > kJumpEfficiency) {
        if (jumps.power == kJumpPowers[1]) {
          jumps.pool = {};
        } else {
          jumps.aim_at(kJumpPowers[1]);
        }
      }
    }
    ++state_.jump_rounds;
  }

  [[nodiscard]] double upheld_share() const {
    double moves = 0;
    double upheld = 0;
    for (const Chain& chain : state_.chains) {
      moves += chain.moves;
      upheld += chain.upheld;
    }
    return moves > 0 ? upheld / moves : 1;
  }

  [[nodiscard]] int cap() const { return state_.first_kept + options_.max_transitions; }

  void update_convergence() {
    // Checking after each 5% of growth keeps its cost in proportion to the draws.
    const Index count = state_.draw_count();
    if (!finished() && (count < kLeastDraws || count < state_.checked_draws * 21 / 20)) return;
    Eigen::Array3Xd all(3, problem_.prior().dimension());
    for (Index i = 0; i < all.cols(); ++i) {
      const Convergence one = diagnose(state_.parameter(i));
      all.col(i) << one.r_hat, one.ess_bulk, one.ess_tail;
    }
    state_.worst = {.r_hat = all.row(0).maxCoeff<Eigen::PropagateNaN>(),
                    .ess_bulk = all.row(1).minCoeff<Eigen::PropagateNaN>(),
                    .ess_tail = all.row(2).minCoeff<Eigen::PropagateNaN>()};
    state_.checked_draws = count;
  }

  [[nodiscard]] bool converged() const {
    const Convergence& worst = state_.worst;
    return state_.checked_draws > 0 && state_.checked_draws == state_.draw_count() &&
           worst.r_hat < options_.max_r_hat && worst.ess_bulk >= options_.min_ess &&
           worst.ess_tail >= options_.min_ess;
  }

  [[nodiscard]] double transitions_to_go() const {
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

  [[nodiscard]] nlohmann::ordered_json diagnostics() const {
    int divergences = 0;
    double kept = 0;
    double jumped = 0;
    for (const Chain& chain : state_.chains) {
      divergences += chain.divergences;
      jumped += chain.jumped;
      kept += static_cast<double>(chain.draws.size());
    }
    std::vector<double> fractions;
    const MatrixXd energies = state_.collect(&Draw::energy);
    for (const auto& chain : energies.colwise()) fractions.push_back(e_bfmi(chain));
    const int transitions = state_.transitions - state_.first_kept;
    return {{"transitions", transitions},
            {"evaluations_after_warmup",
             {{"value", state_.kept_values}, {"gradient", state_.kept_gradients}}},
            {"discarded_share", 1 - kept / options_.chains / transitions},
            {"jumped_share", jumped / options_.chains / transitions},
            {"upheld_share", upheld_share()},
            {"divergences", divergences},
            {"draws_at_max_depth",
             (state_.collect(&Draw::depth).array() == options_.max_depth).count()},
            {"e_bfmi", fractions},
            {"step_size", state_.tuning.step_size},
            {"smoothing", state_.tuning.smoothing},
            {"penalty", state_.tuning.penalty}};
  }

  StandIn problem_;
  std::uint64_t seed_;
  HamiltonianOptions options_;
  HamiltonianState state_;
};

}  // namespace

void HamiltonianOptions::check() const {
  require_range("chains", chains, 2, 4096);
  require_range("warmup", warmup, 100, 1e6);
  require_range("min_ess", min_ess, 1, 1e8);
  require_range("max_r_hat", max_r_hat, 1.0001, 2);
  require_range("max_transitions", max_transitions, 20, 1e8);
  require_range("target_acceptance", target_acceptance, 0.1, 0.9999);
  require_range("max_depth", max_depth, 1, 20);
  require_range("path_length", path_length, 0.01, 1000);
  require_range("jumps", jumps, 0, 1000);
}

SamplerFactory hamiltonian_sampler(const HamiltonianOptions& options) {
  options.check();
  return sampler_factory<HamiltonianSampler>(options);
}

}  // namespace ligeia
