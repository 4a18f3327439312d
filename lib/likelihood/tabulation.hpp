#pragma once

#include <set>

#include <vector>

#include "ligeia/likelihood/likelihood.hpp"

namespace ligeia {

/// How a model and a catalogue meet in the fused sum: the samples' columns, and the tables that
/// are looked up by them.
class Tabulation {
 public:
  Tabulation(const Population& population, const Catalog& catalog,
             const LikelihoodOptions& options);

  struct Result {
    /// From the exact tables and then, given a width, from the smoothed. Only the last has a
    /// gradient.
    std::vector<WeightSums> sums;
    Tensor valid;  ///< bool [B].
  };
  [[nodiscard]] Result sum(const Parameters& parameters, const Tensor& width = {}) const;

 private:
  class Form;

  [[nodiscard]] Form tabulate(const Parameters& parameters, const DistanceFactor& distance,
                              const Tensor& width) const;
  [[nodiscard]] std::set<std::size_t> find_used_columns(const Population& population) const;
  [[nodiscard]] SampleColumns columns_of(const MergerSamples& samples, std::size_t first) const;
  [[nodiscard]] SampleColumns columns(const Catalog& catalog, std::size_t group,
                                      std::size_t first) const;
  [[nodiscard]] Axis mass_axis(const Parameters& parameters, const Tensor& width) const;

  /// Each counterpart's Gaussian against ln(1 + z) less its own, after a row of ones for the rest.
  struct Counterparts {
    explicit Counterparts(const Catalog& catalog);
    std::vector<double> rows;  ///< Of each group.
    Tensor values;             ///< Undefined if there are none.
    Tensor grid;
  };

  Model model_;
  int refinement_;
  double least_log_ratio_;
  Counterparts counterparts_;
  std::set<std::size_t> used_columns_;
  FusedSum sum_;
};

}  // namespace ligeia
