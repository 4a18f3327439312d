#include "ligeia/core/error.hpp"
#include "nested_variants.hpp"

namespace ligeia {

void NestedOptions::check() const {
  require_range("live_points", live_points, 100, 1e5);
  require_range("dlogz", dlogz, 1e-6, 10);
  require_range("min_ess", min_ess, 100, 1e6);
  require_range("max_evaluations", max_evaluations, 1000, 1e9);
}

SamplerFactory nested_sampler(const NestedOptions& options) {
  options.check();
  return options.variant == NestedOptions::Variant::classic ? classic_nested_sampler(options)
                                                            : importance_nested_sampler(options);
}

}  // namespace ligeia
