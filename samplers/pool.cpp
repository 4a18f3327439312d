#include "pool.hpp"

#include <cmath>

#include "ligeia/samplers/weights.hpp"
#include "normal.hpp"

namespace ligeia {
namespace {

using Eigen::ArrayXd;
using Eigen::Index;

/// What is forgotten holds under this share of any weight.
constexpr double kNegligible = 0.01;

}  // namespace

ArrayXd log_intensities(const Prior& prior, const Pool::Source& source,
                        const Eigen::MatrixXd& positions) {
  const ArrayXd logs =
      std::log(source.draws) - log_prior_ratio(prior, source.flow.to_latent(positions));
  return logs.isFinite().select(logs, kNever);
}

void dilute(Probes& probes, const ArrayXd& log_intensities) {
  for (Index i = 0; Probe& probe : probes)
    probe.log_mass = -log_sum(-probe.log_mass, log_intensities[i++]);
}

ArrayXd without_outliers(const ArrayXd& log_weights) {
  return log_weights.min(log_sum(log_weights) - std::log1p(log_weights.isFinite().count()) * 0.5);
}

Pool Pool::of_posterior(Probes draws, double log_evidence) {
  std::erase_if(draws, [](const Probe& one) { return !one.rank.passes(); });
  const double log_draws = std::log(draws.size()) - log_evidence;
  for (Probe& one : draws) one.log_mass = -log_draws - one.log_likelihood();
  return {.probes = std::move(draws), .log_posterior_draws = log_draws};
}

void Pool::add(const Prior& prior, const Flow& flow, Probes batch,
               const std::vector<LogFactor>& targets) {
  const Source added{flow, static_cast<double>(batch.size())};
  const ArrayXd own = -each(batch, &Probe::log_mass);
  const Eigen::MatrixXd positions = positions_of(batch);
  dilute(batch, each(batch, [&](const Probe& probe) {
           return log_sum(log_prior_draws, log_posterior_draws + probe.log_likelihood());
         }));
  std::erase_if(sources, [&](const Source& source) {
    const ArrayXd theirs = log_intensities(prior, source, positions);
    dilute(batch, theirs);
    return (theirs - own).maxCoeff() < std::log(kNegligible);
  });
  sources.push_back(added);

  ArrayXd at_flow(probes.size() + batch.size());
  at_flow << log_intensities(prior, added, positions_of(probes)),
      own.isFinite().select(own, kNever);
  dilute(probes, at_flow);
  std::ranges::move(batch, std::back_inserter(probes));

  ArrayXd worth = normalised(each(probes, &Probe::log_mass) + at_flow);
  for (const LogFactor& target : targets) {
    if (const ArrayXd logs = log_weights(target); logs.isFinite().any())
      worth = worth.max(normalised(logs));
  }
  Probes kept;
  for (Index i = 0; i < worth.size(); ++i) {
    if (worth[i] * static_cast<double>(worth.size()) > kNegligible)
      kept.push_back(std::move(probes[i]));
  }
  probes = std::move(kept);
}

ArrayXd Pool::log_weights(const LogFactor& target) const {
  return each(probes, &Probe::log_mass) + each(probes, target);
}

WeightedPoints Pool::training_points(const LogFactor& target) const {
  WeightedPoints data{positions_of(probes), without_outliers(log_weights(target))};
  data.log_volumes = each(probes, &Probe::log_mass) - unit_normal_log_density(data.points);
  return data;
}

}  // namespace ligeia
