#pragma once

#include <Eigen/SparseCore>
#include <memory>
#include <vector>

#include "ligeia/data/hosts.hpp"
#include "prior_file.hpp"

namespace ligeia {

/// Makes one group's HostRatios out of a prior's rows, as they stream past. Each of its rows is the
/// mean over a pixel of its own, perhaps coarser order, smoothed along the line of sight.
class Sightlines {
 public:
  /// `pixels` ascend. An order of -1 stands for the whole sky, as pixel 0. `nodes` has no values.
  /// `smoothing` is a Gaussian's width in ln ln(1 + z).
  Sightlines(const PriorGrid& prior, int order, std::vector<sky::Pixel> pixels, HostRatios nodes,
             double smoothing);

  /// Nodes that span the prior, at a step that suits `smoothing`.
  static HostRatios nodes_for(const PriorGrid& prior, double smoothing);

  /// For each of its pixels in turn, the share of each of the prior's pixels in it. If empty, the
  /// shares are equal.
  std::vector<float> shares;

  /// `excess` is a pixel's ratio less 1. Pixels must ascend.
  void add(sky::Pixel pixel, const Eigen::ArrayXf& excess);

  struct Result {
    HostRatios hosts;
    /// Of each pixel. Those that nothing was added to have row 0, which is all ones.
    std::vector<std::uint32_t> rows;
  };
  Result finish() &&;

 private:
  void end_row();

  sky::Pixel per_pixel_;  ///< How many of the prior's pixels one of its own holds.
  std::vector<sky::Pixel> pixels_;
  Eigen::SparseMatrix<float, Eigen::RowMajor> resampling_;
  std::size_t current_ = 0;
  Eigen::ArrayXd sum_;  ///< Of the current pixel; empty if nothing was added.
  Result result_;
};

}  // namespace ligeia
