#include <fmt/format.h>

#include <algorithm>
#include <boost/math/distributions/kolmogorov_smirnov.hpp>
#include <cmath>
#include <span>

#include "ligeia/samplers/weights.hpp"
#include "nested_variants.hpp"
#include "probes.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;
using Eigen::MatrixXd;

/// The share of the live points that a round replaces.
constexpr double kReplaced = 0.25;
/// Odd, since a flow holds one point in eight out by the same hash.
constexpr std::size_t kStartersOneIn = 3;
constexpr int kChainFlowSteps = 100;
/// Walkers stop when their mean correlation with their starts has fallen to this.
constexpr double kMemory = 0.01;
constexpr int kMaxSteps = 1000;
constexpr double kAcceptance = 0.25;
/// Below this p-value the insertion test fails a run.
constexpr double kLeastP = 1e-3;

/// Kolmogorov and Smirnov's p-value for a uniform distribution on [0, 1].
double uniformity(std::vector<double> values) {
  if (values.empty()) return 1;
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  double distance = 0;
  for (double below = 0; const double value : values) {
    distance = std::max(distance, std::abs(value - (below++ + 0.5) / count) + 0.5 / count);
  }
  return cdf(complement(boost::math::kolmogorov_smirnov_distribution<>(count), distance));
}

/// By how much the live points, the best first, could still raise ln Z.
double remaining_log_evidence(const Probes& live, double log_volume, double log_evidence) {
  // No point is left where the highest L is a plateau.
  if (live.empty()) return 0;
  if (std::isinf(log_evidence)) return std::numeric_limits<double>::infinity();
  return log_sum(0, live[0].log_likelihood() + log_volume - log_evidence);
}

/// The points that walkers start from, and those that the flow is fitted to. A flow is too dense at
/// points that it has seen, so walkers from there would leave too readily, and drift inwards. A
/// point's role depends on that point alone, and so lasts from round to round.
std::pair<Probes, Probes> split_roles(const Probes& survivors) {
  Probes starters;
  Probes teachers;
  for (const Probe& probe : survivors) {
    const bool starts = std::hash<double>()(probe.position[0]) % kStartersOneIn == 0;
    (starts ? starters : teachers).push_back(probe);
  }
  if (starters.empty() || teachers.empty()) return {survivors, survivors};
  return {starters, teachers};
}

/// The retired points, and the volume that each took away.
struct Shells {
  Probes dead;                 ///< Those that pass.
  std::vector<double> counts;  ///< Of live points when each died.
  double log_volume = 0;
  double log_evidence = kNever;
  /// ln X and its variance when the last point that fails had died.
  double log_stable = 0;
  double stable_variance = 0;

  /// Retires the worst of `live`, which is sorted best first.
  void retire(Probes& live) {
    const auto count = static_cast<double>(live.size());
    Probe probe = std::move(live.back());
    live.pop_back();
    probe.log_mass = log_volume + (live.empty() ? 0 : std::log(-std::expm1(-1 / count)));
    log_volume -= 1 / count;
    if (probe.rank.passes()) {
      log_evidence = log_sum(log_evidence, probe.log_weight());
      dead.push_back(std::move(probe));
      counts.push_back(count);
    } else {
      log_stable = log_volume;
      stable_variance += 1 / (count * count);
    }
  }

  /// Each shrinkage's ln has the variance 1 / count^2, and scales all the volumes after it.
  [[nodiscard]] Evidence evidence() const {
    double variance = stable_variance;
    double later = 1;
    double log_inside = log_stable;
    for (std::size_t i = 0; i + 1 < dead.size(); ++i) {
      later -= std::exp(dead[i].log_weight() - log_evidence);
      log_inside -= 1 / counts[i];
      const double floor = std::exp(dead[i].log_likelihood() + log_inside - log_evidence);
      variance += std::pow((later - floor) / counts[i], 2);
    }
    return {{log_evidence, std::sqrt(variance)},
            {std::exp(log_stable), std::exp(log_stable) * std::sqrt(stable_variance)}};
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Shells, dead, counts, log_volume, log_evidence, log_stable,
                                   stable_variance)

struct ClassicState {
  Flow flow;
  bool surveyed = false;
  Probes live;  ///< The best first.
  Rank threshold;
  Shells shells;
  /// Each new point's place among the live ones, which should be uniform on [0, 1].
  std::vector<double> insertions;
  double stride = 0.5;  ///< Of the walkers' short steps, in latent units.
  double remaining = std::numeric_limits<double>::infinity();
  std::uint64_t rounds = 0;
  double evaluations = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ClassicState, flow, surveyed, live, threshold, shells,
                                   insertions, stride, remaining, rounds, evaluations)

/// Markov chains on the prior within a contour. Their Crank-Nicolson steps keep a flow's density,
/// and Metropolis' rule corrects that to the prior's, so a poor flow costs time and not accuracy.
class Walkers {
 public:
  Walkers(Problem& problem, const Flow& flow, Probes starts)
      : probes(std::move(starts)), problem_(&problem), flow_(&flow) {
    const Flow::Mapped mapped = flow.to_latent(positions_of(probes));
    latent_ = mapped.latent;
    log_ratio_ = log_ratio(mapped);
    memory = ArrayXd::Ones(latent_.rows());
  }

  /// A stride of 1 is a fresh draw. Returns the share of walkers that moved.
  double step(double stride, const Rank& threshold, Random& random) {
    const double kept = std::sqrt(1 - stride * stride);
    const Flow::Mapped proposed =
        flow_->from_latent(kept * latent_ + stride * random.normal(latent_.rows(), latent_.cols()));
    const ArrayXd ratios = log_ratio(proposed);
    std::vector<Index> hopeful;
    for (Index i = 0; i < ratios.size(); ++i) {
      if (std::log(random.uniform()) < ratios[i] - log_ratio_[i]) hopeful.push_back(i);
    }
    Probes results = probe(*problem_, proposed.points(hopeful, Eigen::placeholders::all));
    evaluations += static_cast<double>(results.size());
    double moved = 0;
    for (std::size_t k = 0; k < results.size(); ++k) {
      if (results[k].rank <= threshold) continue;
      const Index i = hopeful[k];
      probes[i] = std::move(results[k]);
      latent_.row(i) = proposed.latent.row(i);
      log_ratio_[i] = ratios[i];
      memory[i] *= kept;
      ++moved;
    }
    return moved / static_cast<double>(probes.size());
  }

  Probes probes;
  ArrayXd memory;
  double evaluations = 0;

 private:
  static ArrayXd log_ratio(const Flow::Mapped& mapped) {
    return -mapped.points.rowwise().squaredNorm().array() / 2 - mapped.log_density();
  }

  Problem* problem_;
  const Flow* flow_;
  MatrixXd latent_;
  ArrayXd log_ratio_;
};

class ClassicNested final : public Sampler {
 public:
  ClassicNested(Problem& problem, std::uint64_t seed, const NestedOptions& options)
      : problem_(&problem), seed_(seed), options_(options) {
    state_.flow = Flow::identity(problem.prior().dimension(), options.flow);
  }

  void advance() override {
    Random random{seed_, state_.rounds};
    if (state_.surveyed) {
      refill(random);
    } else {
      state_.surveyed = survey_prior(*problem_, options_.live_points, state_.live, random);
      state_.evaluations += options_.live_points;
    }
    if (state_.surveyed) shrink();
    ++state_.rounds;
  }

  [[nodiscard]] bool finished() const override { return state_.surveyed && state_.live.empty(); }

  [[nodiscard]] Samples samples() const override {
    const Probes& dead = state_.shells.dead;
    Samples samples = equal_weight_samples(dead, each(dead, &Probe::log_weight), problem_->prior(),
                                           Random{seed_});
    samples.evidence = state_.shells.evidence();
    samples.dead_birth.resize(std::ssize(dead), samples.points.cols() + 2);
    samples.dead_birth << points_of(dead, problem_->prior()),
        each(dead, &Probe::log_likelihood).matrix(), each(dead, &Probe::birth).matrix();

    const std::vector<double>& all = state_.insertions;
    const Index windows = std::ssize(all) / options_.live_points;
    double least = 1;
    for (Index i = 0; i < windows; ++i) {
      const auto first = all.begin() + i * options_.live_points;
      least = std::min(
          least, static_cast<double>(windows) * uniformity({first, first + options_.live_points}));
    }
    const double overall = uniformity(all);
    samples.converged = state_.remaining < options_.dlogz && std::min(overall, least) > kLeastP;
    samples.diagnostics.update({{"dead_points", dead.size()},
                                {"insertion_p_value", overall},
                                {"insertion_p_value_rolling", least}});
    return samples;
  }

  [[nodiscard]] Status status() const override {
    if (!state_.threshold.passes()) return {.text = "surveying the prior", .rounds_to_go = 100};
    return {
        .text =
            fmt::format("ln X {:.1f}, dlogz {:.3g}", state_.shells.log_volume, state_.remaining),
        .rounds_to_go =
            std::clamp(state_.remaining + std::log(state_.remaining / options_.dlogz), 0.0, 50.0) /
            kReplaced};
  }

  [[nodiscard]] nlohmann::json save() const override { return state_; }
  void load(const nlohmann::json& state) override { state_ = state; }

 private:
  /// Retires the worst points, and with the last of them all that tie.
  void shrink() {
    Probes& live = state_.live;
    Shells& shells = state_.shells;
    std::ranges::stable_sort(live, std::greater(), &Probe::rank);
    state_.threshold = live[std::lround((1 - kReplaced) * options_.live_points)].rank;
    require_hope(*problem_, live, state_.threshold, shells.log_volume);
    while (!live.empty() && live.back().rank <= state_.threshold) shells.retire(live);
    state_.remaining = remaining_log_evidence(live, shells.log_volume, shells.log_evidence);
    if (state_.remaining < options_.dlogz ||
        (state_.evaluations >= options_.max_evaluations && state_.threshold.passes())) {
      while (!live.empty()) shells.retire(live);
    }
  }

  void refill(Random& random) {
    Probes survivors = state_.live;
    random.shuffle(survivors);
    const auto [starters, teachers] = split_roles(survivors);
    const Flow flow =
        state_.flow.fitted({positions_of(teachers), ArrayXd::Zero(std::ssize(teachers))}, random,
                           {.steps = kChainFlowSteps, .device = problem_->tensor_device()});
    Probes starts(options_.live_points - survivors.size());
    for (std::size_t i = 0; i < starts.size(); ++i) starts[i] = starters[i % starters.size()];

    Walkers walkers(*problem_, flow, std::move(starts));
    double stride = state_.stride;
    for (int step = 0; step < kMaxSteps && walkers.memory.mean() > kMemory; ++step) {
      // Fresh draws let walkers change modes.
      if (step % 4 == 0) {
        walkers.step(1, state_.threshold, random);
      } else {
        const double moved = walkers.step(stride, state_.threshold, random);
        stride = std::min(stride * std::exp(moved - kAcceptance), 1.0);
      }
    }
    state_.flow = flow;
    state_.stride = stride;
    state_.evaluations += walkers.evaluations;
    for (Probe& probe : walkers.probes) insert(std::move(probe), random);
  }

  void insert(Probe probe, Random& random) {
    Probes& live = state_.live;
    probe.birth = state_.threshold.log_likelihood;
    const auto ties = std::ranges::equal_range(live, probe.rank, std::greater(), &Probe::rank);
    const double place = static_cast<double>(ties.begin() - live.begin()) +
                         random.uniform() * static_cast<double>(ties.size() + 1);
    state_.insertions.push_back(place / static_cast<double>(live.size() + 1));
    live.insert(ties.end(), std::move(probe));
  }

  Problem* problem_;
  std::uint64_t seed_;
  NestedOptions options_;
  ClassicState state_;
};

}  // namespace

SamplerFactory classic_nested_sampler(const NestedOptions& options) {
  return sampler_factory<ClassicNested>(options);
}

}  // namespace ligeia
