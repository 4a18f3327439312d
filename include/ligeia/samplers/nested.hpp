#pragma once

#include <cstdint>

#include "ligeia/samplers/flow.hpp"
#include "ligeia/samplers/sampler.hpp"

namespace ligeia {

struct NestedOptions {
  enum class Variant : std::uint8_t {
    /// Nested contours lead a flow to the posterior, whose fresh draws then give Z.
    importance,
    /// Skilling's, with Markov chains in a flow's latent space. Slower, and independent of it.
    classic
  };
  Variant variant = Variant::importance;
  int live_points = 2000;
  /// Contours stop shrinking once the live points could add at most this to ln Z.
  double dlogz = 0.1;
  /// The importance variant then draws until its equal-weight draws have this ESS.
  double min_ess = 20000;
  /// Sampling ends unconverged after about this many points.
  int max_evaluations = 5'000'000;
  FlowShape flow;

  /// Throws InputError, naming the option.
  void check() const;
};

/// Flow-guided nested sampling. It gives the evidence, and needs no gradients.
SamplerFactory nested_sampler(const NestedOptions& options = {});

}  // namespace ligeia
