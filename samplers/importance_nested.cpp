#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "contours.hpp"

#include "ligeia/core/error.hpp"
#include "ligeia/samplers/weights.hpp"
#include "nested_variants.hpp"
#include "posterior_proposal.hpp"

namespace ligeia {
namespace {

/// The most posterior mass that the draws may lose when outlying weights are cut back. Z keeps it.
constexpr double kMaxTruncated = 0.01;
constexpr double kFirstBatch = 4000;
constexpr double kMaxBatch = 20000;
/// The ESS that resampling to equal weights keeps, about.
constexpr double kResamplingYield = 0.9;

/// The estimate of Z from batches of independent draws. Each batch's share is set before it is
/// drawn, so the estimate has no bias however the flow has adapted in between.
struct Tally {
  Probes kept;       ///< The draws that pass, with masses that sum to `total` times too much.
  double total = 0;  ///< Of the batches' shares.
  double squared_shares = 0;  ///< The sum of share^2 / draws.
  double draws = 0;
  double ess = 0;  ///< Of the equal-weight draws.
  double pareto_k = 0;
  double largest_share = 0;
  double truncated_share = 0;

  void add(const Probes& batch, double efficiency) {
    const auto count = static_cast<double>(batch.size());
    draws += count;
    if (efficiency == 0) return;
    total += efficiency * count;
    squared_shares += efficiency * efficiency * count;
    for (const Probe& probe : batch) {
      if (probe.rank.passes()) kept.emplace_back(probe).log_mass += std::log(efficiency * count);
    }
  }

  [[nodiscard]] Measured log_evidence() const {
    const Eigen::ArrayXd weights = each(kept, &Probe::log_weight);
    const double variance = 1 / weighted_ess(weights) - squared_shares / (total * total);
    return {log_sum(weights) - std::log(total), std::sqrt(std::max(variance, 0.0))};
  }
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, kept, total, squared_shares, draws, ess, pareto_k,
                                   largest_share, truncated_share)

struct State {
  Contours contours;
  PosteriorProposal proposal;
  Tally tally;
  std::uint64_t rounds = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(State, contours, proposal, tally, rounds)

class ImportanceNested final : public Sampler {
 public:
  ImportanceNested(Problem& problem, std::uint64_t seed, const NestedOptions& options)
      : problem_(&problem),
        seed_(seed),
        options_(options),
        state_{.contours = Contours::around(problem.prior(), options.flow)} {}

  void advance() override {
    Random random{seed_, state_.rounds};
    if (state_.contours.finished) {
      sample_posterior(random);
    } else {
      descend(random);
    }
    ++state_.rounds;
  }

  [[nodiscard]] bool finished() const override {
    return converged() || (capped() && !state_.tally.kept.empty());
  }

  [[nodiscard]] Samples samples() const override {
    Samples samples = resampled();
    Measured log_evidence = state_.tally.log_evidence();
    log_evidence.error = std::hypot(log_evidence.error, problem_->prior().allowed_share_error());
    samples.evidence = {log_evidence, state_.contours.stable_fraction};
    samples.converged = converged();
    samples.diagnostics.update({{"levels", state_.contours.levels},
                                {"posterior_proposals", std::lround(state_.tally.draws)},
                                {"pareto_k", state_.tally.pareto_k},
                                {"truncated_share", state_.tally.truncated_share}});
    return samples;
  }

  [[nodiscard]] Status status() const override {
    const Contours& contours = state_.contours;
    if (contours.finished) {
      return {.text = fmt::format("drawing from the posterior, ESS {:.0f}", state_.tally.ess),
              .rounds_to_go = std::min(draws_to_go(), 1e3 * kMaxBatch) / batch_size(),
              .has_draws = state_.tally.ess > 0};
    }
    if (!contours.contour.threshold.passes())
      return {.text = "surveying the prior", .rounds_to_go = 100};
    return {.text = fmt::format("level {}, ln X {:.1f}, dlogz {:.3g}", contours.levels,
                                contours.log_volume, contours.remaining),
            .rounds_to_go =
                (options_.min_ess / options_.live_points) * 5 +
                std::min(contours.remaining - std::log(options_.dlogz), 50.0) / std::numbers::ln2};
  }

  [[nodiscard]] nlohmann::json save() const override { return state_; }
  void load(const nlohmann::json& state) override { state_ = state; }

  bool discard_draws() override {
    state_.tally = {};
    return true;
  }

 private:
  void descend(Random& random) {
    Contours& contours = state_.contours;
    contours.advance(*problem_, options_, random);
    if (!contours.finished) return;
    state_.proposal = {.flow = contours.wide_flows[0],
                       .guards = {contours.wide_flows.begin() + 1, contours.wide_flows.end()},
                       .pool = std::exchange(contours.pool, {})};
  }

  void sample_posterior(Random& random) {
    Tally& tally = state_.tally;
    const double expected_efficiency = state_.proposal.efficiency;
    const Probes batch = state_.proposal.draw(*problem_, std::lround(batch_size()), random);
    tally.add(batch, expected_efficiency);
    if (tally.kept.empty()) return;
    tally.ess = resampled().resampled_ess.value_or(0);
    const Eigen::ArrayXd weights = each(tally.kept, &Probe::log_weight);
    tally.pareto_k = pareto_k(weights);
    tally.truncated_share = 1 - std::exp(log_sum(without_outliers(weights)) - log_sum(weights));
    tally.largest_share = largest_share(weights);
  }

  [[nodiscard]] Samples resampled() const {
    const Probes& kept = state_.tally.kept;
    return equal_weight_samples(kept, without_outliers(each(kept, &Probe::log_weight)),
                                problem_->prior(), Random{seed_});
  }

  [[nodiscard]] double draws_to_go() const {
    return std::max(options_.min_ess - state_.tally.ess, 0.0) /
           (kResamplingYield * std::max(state_.proposal.efficiency, 1e-6));
  }

  /// Batches grow with what has been drawn, so that the flow learns early.
  [[nodiscard]] double batch_size() const {
    const double growing = std::clamp(0.6 * state_.tally.draws, kFirstBatch, kMaxBatch);
    return draws_to_go() > 0 ? std::clamp(1.05 * draws_to_go(), growing / 8, growing) : growing;
  }

  [[nodiscard]] bool converged() const {
    return state_.contours.remaining < options_.dlogz && state_.tally.ess >= options_.min_ess &&
           state_.tally.truncated_share < kMaxTruncated &&
           tail_is_safe(state_.tally.pareto_k, state_.tally.largest_share);
  }
  [[nodiscard]] bool capped() const {
    return state_.contours.evaluations + state_.tally.draws >= options_.max_evaluations;
  }

  Problem* problem_;
  std::uint64_t seed_;
  NestedOptions options_;
  State state_;
};

}  // namespace

SamplerFactory importance_nested_sampler(const NestedOptions& options) {
  return sampler_factory<ImportanceNested>(options);
}

}  // namespace ligeia
