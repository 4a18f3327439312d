#pragma once

#include "ligeia/samplers/nested.hpp"
#include "pool.hpp"

namespace ligeia {

/// The prior within a contour, with a skirt that falls as a power of L beyond it. A flow learns
/// that from far fewer points than a hard edge, since the value at every point informs it.
struct SoftContour {
  Rank threshold;
  double power = 0;

  /// ln(its density / the prior's).
  double operator()(const Probe& probe) const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SoftContour, threshold, power)

/// The levels of importance nested sampling. Each fits a flow to the present contour, draws from
/// it, and raises the contour as far as leaves an ESS of `live_points`.
struct Contours {
  Flow flow;
  /// The last flows whose skirts fell no faster than each of these powers of L.
  static constexpr std::array kPowers{1.0, 0.6, 0.2};
  std::vector<Flow> wide_flows;
  bool surveyed = false;
  Pool pool;
  SoftContour contour;
  double log_evidence = kNever;  ///< Of the retired points.
  double log_volume = 0;
  /// What the live points add to ln Z.
  double remaining = std::numeric_limits<double>::infinity();
  Measured stable_fraction;
  double efficiency = 0;  ///< The last level's ESS per draw.
  int levels = 0;
  double evaluations = 0;
  bool finished = false;

  static Contours around(const Prior& prior, const FlowShape& shape = {});

  /// Whether stable_fraction is final.
  [[nodiscard]] bool knows_stable_fraction() const;

  /// Takes one level, or part of the survey of the prior. If evaluate() throws, nothing has
  /// changed.
  void advance(Problem& problem, const NestedOptions& options, Random& random);

 private:
  void shrink(Problem& problem, const NestedOptions& options);
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Contours, flow, wide_flows, surveyed, pool, contour,
                                   log_evidence, log_volume, remaining, stable_fraction, efficiency,
                                   levels, evaluations, finished)

}  // namespace ligeia
