#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "ligeia/likelihood/likelihood.hpp"

namespace ligeia {

/// The terms of events that have sky patches: in each patch, a weighted Gaussian kernel density
/// estimate of the samples' redshifts, integrated against the hosts (docs/dark-sirens.md).
///
/// A sample's redshift depends on its distance alone, so the estimate needs only the sums of the
/// weights over narrow bins of distance. The fused sum gives those, with each bin as a group.
class PixelatedKde {
 public:
  /// Each level of refinement halves the bins. With none, each sample is a bin of its own.
  PixelatedKde(const Catalog& catalog, std::optional<int> refinement);

  /// The bins, and then the events that have no patches. Only for a binned estimate.
  [[nodiscard]] Catalog bins_as_events(const Catalog& catalog) const;

  /// Takes sums over the groups of bins_as_events() to sums over the catalogue's own.
  [[nodiscard]] WeightSums operator()(const Model& model, const Parameters& parameters,
                                      const WeightSums& bins) const;

  /// The same from every sample's weight, as direct_weights() gives them, and their plain `sums`.
  [[nodiscard]] WeightSums from_samples(const Model& model, const Parameters& parameters,
                                        const std::vector<Tensor>& weights,
                                        const WeightSums& sums) const;

  struct Patch {
    std::shared_ptr<const HostRatios> hosts;
    std::size_t row = 0;
    std::size_t first_bin = 0;
    std::size_t end_bin = 0;
  };

 private:
  [[nodiscard]] WeightSums combine(const Model& model, const Parameters& parameters,
                                   const Tensor& totals, const Tensor& squares,
                                   const WeightSums& others) const;

  bool binned_;
  std::shared_ptr<std::vector<Patch>> patches_;
  std::vector<std::size_t> events_;                ///< Those with patches.
  std::vector<std::vector<std::size_t>> members_;  ///< Of each bin, if binned.
  Tensor others_;                                  ///< The remaining groups.
  Tensor order_;     ///< Of each group, among `events_` and then `others_`.
  Tensor distance_;  ///< The bins' distinct centres, in Mpc.
  // Of each bin:
  Tensor centre_of_;
  Tensor patch_of_;
  Tensor sample_of_;  ///< Among all groups' samples, unless binned.
  // Of each patch:
  Tensor event_of_;
  Tensor share_;  ///< Its probability, times its event's number of samples over its own.
  Tensor count_;
  Tensor bin_variance_;  ///< That binning adds to ln D.
  Tensor event_counts_;
};

}  // namespace ligeia
