#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "ligeia/samplers/flow.hpp"
#include "ligeia/samplers/sampler.hpp"

// The member names that samplers save are the checkpoint format: a change needs a new version of
// it, and a migration.

/// [rows, columns, the column-major bytes].
template <class Scalar, int Columns>
struct nlohmann::adl_serializer<Eigen::Matrix<Scalar, Eigen::Dynamic, Columns>> {
  using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Columns>;

  static void to_json(json& out, const Matrix& matrix) {
    const auto* bytes = reinterpret_cast<const std::uint8_t*>(matrix.data());
    out = {matrix.rows(), matrix.cols(),
           json::binary(std::vector(bytes, bytes + matrix.size() * sizeof(Scalar)))};
  }
  static void from_json(const json& in, Matrix& matrix) {
    matrix.resize(in.at(0).get<Eigen::Index>(), in.at(1).get<Eigen::Index>());
    const std::vector<std::uint8_t>& bytes = in.at(2).get_binary();
    if (bytes.size() != matrix.size() * sizeof(Scalar)) throw std::length_error("a saved matrix");
    std::ranges::copy(bytes, reinterpret_cast<std::uint8_t*>(matrix.data()));
  }
};

namespace ligeia {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measured, value, error)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(FlowShape, spline_blocks, affine_blocks, width, bins)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Flow, shape, centre, whitening, weights, device)

}  // namespace ligeia
