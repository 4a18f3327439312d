#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ligeia/data/catalog.hpp"
#include "ligeia/likelihood/fused_sum.hpp"
#include "ligeia/models/model.hpp"

namespace ligeia {

/// A model with each of its parameters either free or fixed.
struct Population {
  Model model;
  std::vector<std::string> free;  ///< In the order of a point's columns.
  std::map<std::string, double> fixed;

  [[nodiscard]] std::vector<ParameterInfo> free_parameters() const {
    std::vector<ParameterInfo> all = model.declaration().parameters;
    std::erase_if(all, [&](const ParameterInfo& one) { return fixed.contains(one.name); });
    return all;
  }

  /// `points` is float64 [B, free.size()].
  [[nodiscard]] Parameters at(const Tensor& points) const { return {points, free, fixed}; }
};

/// The Monte Carlo likelihood of B points. The G groups are those of Catalog::names() and then the
/// injections. All is float64 and differentiable in the points.
struct Estimate {
  /// The sum of log_terms, [B]. Minus infinity at an invalid point or if a group has no weight.
  Tensor log_likelihood;
  Tensor variance;  ///< Of ln L, [B].
  /// Each group's share of ln L, [B, G]: ln L_i, and then -N ln(xi) or minus the expected count.
  Tensor log_terms;
  Tensor variances;  ///< Each group's share of the variance, [B, G].
  /// One over each group's effective number of samples, [B, G].
  Tensor concentration;
};

struct LikelihoodOptions {
  static constexpr int kMaxRefinement = 3;
  /// Each level has four times the mass and ratio nodes, and twice the distance nodes.
  int refinement = 0;
  int threads = 1;
  /// If set, a SirenProblem evaluates the fused path on this card.
  std::shared_ptr<Gpu> gpu;
};

class PixelatedKde;
class NearbySirens;
class Tabulation;

class Likelihood {
 public:
  Likelihood(Population population, std::shared_ptr<const Catalog> catalog,
             const LikelihoodOptions& options = {});

  /// From the model on grids or, if it does not factor, as direct(). `points` is float64 [B, D].
  [[nodiscard]] Estimate fused(const Tensor& points) const;

  struct ExactAndSmoothed {
    Estimate exact;  ///< As fused(), with no gradient.
    Estimate smoothed;
  };
  /// Also the estimate with no edge, taper or peak narrower than `width` in ln m, [B, 1].
  [[nodiscard]] ExactAndSmoothed fused_and_smoothed(const Tensor& points,
                                                    const Tensor& width) const;

  /// From the model at every sample, in float64: the reference for fused(), and far slower. With
  /// `width` [1, 1], it is smoothed.
  [[nodiscard]] Estimate direct(const Tensor& points, const Tensor& width = {}) const;

  /// The sums behind fused() or direct(), of a catalogue with a population and no sky patches.
  struct Sums {
    WeightSums groups;  ///< The events and then the injections.
    Tensor valid;       ///< bool [B].
  };
  [[nodiscard]] Sums sums(const Tensor& points, bool direct) const;
  /// The estimate from the sums of a catalogue that has the same events and these Shard::counts.
  [[nodiscard]] Estimate from_sums(const Tensor& points, const Sums& sums,
                                   const std::vector<double>& counts, bool direct) const;

  [[nodiscard]] const Population& population() const { return population_; }
  [[nodiscard]] const Catalog& catalog() const { return *catalog_; }
  [[nodiscard]] const std::shared_ptr<const Catalog>& shared_catalog() const { return catalog_; }
  [[nodiscard]] const LikelihoodOptions& options() const { return options_; }

 private:
  [[nodiscard]] Estimate estimate(const Parameters& parameters, const WeightSums& sums,
                                  const Tensor& valid, const Tensor& counts, bool direct) const;
  [[nodiscard]] Estimate from_fused(const Parameters& parameters, const WeightSums& sums,
                                    const Tensor& valid) const;
  [[nodiscard]] Estimate without_population(const Parameters& parameters, bool direct) const;

  Population population_;
  std::shared_ptr<const Catalog> catalog_;
  LikelihoodOptions options_;
  Tensor counts_;
  std::shared_ptr<const Tabulation> tabulation_;  ///< Null unless the population factors.
  std::shared_ptr<const NearbySirens> nearby_;
  std::shared_ptr<const PixelatedKde> kernel_density_;  ///< Null unless an event has patches.
};

}  // namespace ligeia
