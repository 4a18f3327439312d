#pragma once

#include "kernel_density.hpp"

namespace ligeia {

/// For each bin, the sum over the nodes Z of kernel_density_grid() of
///
///     Normal(Z | the bin's redshift, its patch's bandwidth) * rate(Z) * its patch's hosts(Z).
///
/// Takes float64 [B, bins], [B, patches] and [B, nodes], and returns [B, bins], differentiably.
Tensor integrate_hosts(std::shared_ptr<const std::vector<PixelatedKde::Patch>> patches,
                       const Tensor& redshift, const Tensor& bandwidth, const Tensor& rate);

}  // namespace ligeia
