#include <ATen/ATen.h>

#include <algorithm>

#include "direct.hpp"
#include "ligeia/likelihood/siren_problem.hpp"
#include "thinning.hpp"

// SirenProblem's weights of single samples, by which results pick sources.
namespace ligeia {
namespace {

/// Of more injections, an even selection is weighted.
constexpr Eigen::Index kWeightedInjections = 100'000;
/// From twice this many, events' samples are thinned to about so many, while each keeps enough.
constexpr std::size_t kWeightedSamples = 2'000'000;
constexpr std::size_t kLeastWeightedEach = 1000;

std::shared_ptr<const Catalog> events_to_weigh(const Likelihood& likelihood) {
  const Catalog& catalog = likelihood.catalog();
  const auto factor =
      static_cast<int>(catalog.event_samples() /
                       std::max(kWeightedSamples, kLeastWeightedEach * catalog.events.size()));
  if (factor <= 1) return likelihood.shared_catalog();
  return std::make_shared<const Catalog>(
      thinned_events(catalog.events, factor, likelihood.options().threads));
}

std::shared_ptr<const Catalog> injections_to_weigh(const Injections& injections) {
  const auto catalog = std::make_shared<Catalog>();
  MergerSamples& kept = catalog->injections.found = injections.selection(kWeightedInjections);
  kept.hosts = injections.found.hosts;
  if (kept.hosts) kept.host_rows.resize(kept.size());
  return catalog;
}

}  // namespace

const Catalog& SirenProblem::to_pick_from(Sources sources) {
  const bool of_events = sources == Sources::events;
  if (!picked_from_ || picked_from_->events.empty() == of_events) {
    picked_from_ = of_events ? events_to_weigh(likelihood_)
                             : injections_to_weigh(likelihood_.catalog().injections);
  }
  return *picked_from_;
}

void SirenProblem::weigh(Sources sources, const Eigen::MatrixXd& points, const WeightsUser& use) {
  const Eigen::MatrixXd jobs =
      jobs_for(sources == Sources::events ? kEventWeights : kInjectionWeights, points, {});
  // A point's weights take up to 32 MB, so a batch has one for each rank, and not too many.
  const Eigen::Index batch = std::min(ranks_ ? ranks_->place().count : 1, 16);
  for (Eigen::Index first = 0; first < jobs.cols(); first += batch) {
    const Eigen::MatrixXd weights =
        share(jobs.middleCols(first, std::min(batch, jobs.cols() - first)));
    for (Eigen::Index i = 0; i < weights.cols(); ++i) use(first + i, weights.col(i));
  }
}

Eigen::MatrixXd SirenProblem::weigh_here(Sources sources, const Eigen::MatrixXd& columns) {
  to_pick_from(sources);
  Eigen::MatrixXd results;
  for (Eigen::Index i = 0; i < columns.cols(); ++i) {
    const Tensor point =
        at::tensor(at::ArrayRef(columns.col(i).data(), columns.rows()), at::kDouble);
    const Tensor weights =
        at::cat(direct_weights(likelihood_.population(), picked_from_, point.unsqueeze(0),
                               likelihood_.options().threads, sources == Sources::injections),
                1);
    results.resize(weights.numel(), columns.cols());
    results.col(i) = Eigen::VectorXd::Map(weights.const_data_ptr<double>(), weights.numel());
  }
  return results;
}

}  // namespace ligeia
