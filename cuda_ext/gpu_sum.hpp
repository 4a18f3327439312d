#pragma once

#include "gpu_samples.hpp"
#include "ligeia/likelihood/weight_form.hpp"

/// The fused sum's kernels, compiled for one WeightForm and one catalogue.
namespace ligeia::gpu {

/// The call's inputs are a TableList, and its outputs the form's sums, [1, 2, groups].
Stage sum_stage(const std::shared_ptr<GpuSamples>& samples, const WeightForm& form,
                const Call& call);

/// The inputs are a TableList, then sum number `which` and its adjoint. The outputs are the
/// gradients: a TableList without the grids.
Stage pull_back_stage(const std::shared_ptr<GpuSamples>& samples, WeightForm form,
                      std::size_t which, const Call& call);

}  // namespace ligeia::gpu
