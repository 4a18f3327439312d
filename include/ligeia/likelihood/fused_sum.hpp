#pragma once

#include <ATen/core/Tensor.h>

#include <cstddef>
#include <memory>
#include <vector>

#include "ligeia/core/gpu.hpp"
#include "ligeia/likelihood/weight_form.hpp"

namespace ligeia {

namespace fused {
struct Layout;
}
namespace gpu {
class GpuSamples;
}

/// The tensors that fill in a WeightForm for B points. All are float64, with a leading dimension
/// of B or 1.
struct WeightTables {
  at::Tensor log1p_z;      ///< u at FusedSum::distances(), [B, n].
  at::Tensor log_density;  ///< ln R there, [B, n].
  at::Tensor host_shift;   ///< [B, 1], or undefined for zero.
  /// One for each of the form's powers, [B, 1].
  std::vector<at::Tensor> exponents;
  /// One for each of the form's factors, not negative: [B, (rows,) (second axis,) first axis].
  std::vector<at::Tensor> values;
  /// For each factor, the origin and step of each axis in turn, [B, 2 * axes]. They get no
  /// gradient.
  std::vector<at::Tensor> grids;
};

/// Sums of the weights w of a group of samples, float64 [B, groups].
struct WeightSums {
  at::Tensor log_sum;        ///< ln(sum w); minus infinity if no sample has weight.
  at::Tensor concentration;  ///< sum(w^2) / sum(w)^2, or one over the effective sample count.
};

/// Sums tabulated weights over millions of samples, differentiably in the tables. It knows no
/// model. Results do not depend on the number of threads.
///
/// Samples are float32. A group whose sum is under about e^-65 of what its best-placed sample would
/// weigh at the tables' maxima counts as having no weight.
class FusedSum {
 public:
  /// `distance_step` is the spacing of distances() in ln D. With `gpu`, a GpuReplay on that card
  /// can repeat the sum.
  FusedSum(std::size_t groups, const GroupSource& source, double distance_step, int threads,
           const std::shared_ptr<Gpu>& gpu = nullptr);

  /// The GW distances at which u and ln R are wanted, in Mpc: float64 [n].
  [[nodiscard]] const at::Tensor& distances() const { return distances_; }

  /// One result for each of `form.sums`. A point with a table entry that is not finite gets NaN.
  std::vector<WeightSums> operator()(const WeightForm& form, const WeightTables& tables) const;

 private:
  std::shared_ptr<const fused::Layout> layout_;
  std::shared_ptr<gpu::GpuSamples> on_gpu_;
  at::Tensor distances_;
  int threads_;
};

}  // namespace ligeia
