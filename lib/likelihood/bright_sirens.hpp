#pragma once

#include <vector>

#include "ligeia/likelihood/likelihood.hpp"

namespace ligeia {

/// An event's counterpart, with its error raised if need be to what the samples can resolve: the
/// bandwidth that Scott's rule gives their distances. The event must have one.
Counterpart resolved_counterpart(const Event& event);

/// ln Normal(the counterpart's redshift | z, its error), at u = ln(1 + z).
Tensor log_counterpart_density(const Tensor& log1p_z, const Counterpart& counterpart);

/// Bright sirens so near that their selection depends on the distance alone. They have no mass
/// term, and weigh D^2 Normal(z) / prior.
class NearbySirens {
 public:
  explicit NearbySirens(const std::vector<Event>& events);

  /// One group for each event. Unless `direct`, the samples are binned in ln D.
  [[nodiscard]] WeightSums sums(const Model& model, const Parameters& parameters,
                                bool direct) const;

  /// Of each event's samples, [events].
  [[nodiscard]] const Tensor& counts() const { return counts_; }

 private:
  struct Weighted {
    Tensor distance;
    Tensor weights;
    Tensor squares;
  };
  struct Siren {
    Counterpart counterpart;
    Weighted samples;
    Weighted binned;
  };
  std::vector<Siren> sirens_;
  Tensor counts_;
};

}  // namespace ligeia
