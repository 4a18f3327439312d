#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <random>

namespace ligeia {

/// A stream of random numbers that its key fixes. Keys such as (seed, chain, draw) make results
/// independent of the order of work, so threads and restarts do not change them.
class Random {
 public:
  Random(std::initializer_list<std::uint64_t> key) : engine_(seeded(key)) {}

  /// In (0, 1), ends excluded.
  double uniform() { return (static_cast<double>(engine_() >> 12) + 0.5) * 0x1p-52; }
  double normal() { return normal_(engine_); }
  Eigen::VectorXd normal(Eigen::Index size) {
    Eigen::VectorXd values(size);
    for (double& value : values) value = normal();
    return values;
  }
  Eigen::MatrixXd normal(Eigen::Index rows, Eigen::Index columns) {
    return normal(rows * columns).reshaped(rows, columns);
  }
  double gamma(double shape) { return std::gamma_distribution<double>(shape)(engine_); }
  std::int64_t poisson(double mean) {
    return mean > 0 ? std::poisson_distribution<std::int64_t>(mean)(engine_) : 0;
  }
  template <class Range>
  void shuffle(Range& range) {
    std::ranges::shuffle(range, engine_);
  }

 private:
  static std::mt19937_64 seeded(std::initializer_list<std::uint64_t> key) {
    // One round of SplitMix64 for each part: std::seed_seq would cost more than a cheap draw.
    std::uint64_t state = 0;
    for (const std::uint64_t part : key) {
      state += part + 0x9e3779b97f4a7c15;
      state = (state ^ (state >> 30)) * 0xbf58476d1ce4e5b9;
      state = (state ^ (state >> 27)) * 0x94d049bb133111eb;
      state ^= state >> 31;
    }
    return std::mt19937_64(state);
  }

  std::mt19937_64 engine_;
  std::normal_distribution<double> normal_;
};

}  // namespace ligeia
