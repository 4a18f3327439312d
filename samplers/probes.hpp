#pragma once

#include <Eigen/Core>
#include <compare>
#include <functional>
#include <limits>
#include <vector>

#include "ligeia/samplers/flow.hpp"
#include "ligeia/samplers/sampler.hpp"
#include "serialise.hpp"

/// Evaluated positions in the prior's unbounded space, as flow-guided samplers keep them.
namespace ligeia {

inline constexpr double kNever = -std::numeric_limits<double>::infinity();

/// What nested contours are drawn in. Points that fail a margin rank below all that pass, but in
/// the order of how far they fail: contours can so find a region that the prior seldom reaches.
struct Rank {
  /// Minus the largest margin, or zero if all pass. Minus infinity where L or the prior is zero.
  double stability = kNever;
  double log_likelihood = kNever;  ///< Minus infinity unless all margins pass.

  [[nodiscard]] bool passes() const { return stability == 0; }
  auto operator<=>(const Rank&) const = default;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Rank, stability, log_likelihood)

struct Probe {
  Eigen::VectorXd position;
  Rank rank;
  double log_mass = 0;    ///< Of the part of the prior that it stands for.
  double birth = kNever;  ///< The ln L of the contour that it was drawn within.

  [[nodiscard]] double log_likelihood() const { return rank.log_likelihood; }
  [[nodiscard]] double log_weight() const { return log_mass + rank.log_likelihood; }
};
using Probes = std::vector<Probe>;
void to_json(nlohmann::json& out, const Probes& probes);
void from_json(const nlohmann::json& in, Probes& probes);

/// `quantity(probe)` for each.
template <class Quantity>
Eigen::ArrayXd each(const Probes& probes, const Quantity& quantity) {
  return Eigen::ArrayXd::NullaryExpr(std::ssize(probes), [&](Eigen::Index i) {
    return static_cast<double>(std::invoke(quantity, probes[i]));
  });
}
/// [n, D].
Eigen::MatrixXd positions_of(const Probes& probes);
Eigen::MatrixXd points_of(const Probes& probes, const Prior& prior);

/// Evaluates the rows of `positions` that meet the prior's constraints.
Probes probe(Problem& problem, const Eigen::MatrixXd& positions);

/// Adds prior draws to `probes`. Returns whether they now suffice to start nested sampling: about
/// `live_points` pass, or too few do to wait for. Throws InputError if L is zero everywhere.
bool survey_prior(Problem& problem, int live_points, Probes& probes, Random& random);

/// Throws InputError if the contour at `threshold` is closing in on a point that fails a margin.
void require_hope(Problem& problem, const Probes& live, const Rank& threshold, double log_volume);

/// ln(prior / proposal), where the proposal is the flow with rare, wide excursions in each latent
/// coordinate. They keep the ratio in check where the flow's tails are too light.
Eigen::ArrayXd log_prior_ratio(const Prior& prior, const Flow::Mapped& mapped);
/// Draws from that proposal. Their masses estimate integrals over the prior without bias.
Probes propose(Problem& problem, const Flow& flow, Eigen::Index count, Random& random);

/// Twice as many draws of equal weight as the probes' ESS, which keeps most of it. A probe's copies
/// are adjacent, so tools that take the draws for a Markov chain find their true ESS.
Samples equal_weight_samples(const Probes& probes, const Eigen::ArrayXd& log_weights,
                             const Prior& prior, Random random);

}  // namespace ligeia
