#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace ligeia {

inline constexpr int kResultFormatVersion = 1;

/// One quantity at every draw.
struct Variable {
  enum class Kind : std::uint8_t { real, integer, boolean, per_event };
  std::string name;
  /// [chains * draws, 1 or events], chain after chain.
  Eigen::MatrixXd values;
  Kind kind = Kind::real;
  std::map<std::string, std::string> attributes;
};

struct PosteriorFile {
  std::size_t chains = 0;
  std::size_t draws = 0;
  std::vector<std::string> events;
  std::vector<Variable> posterior;
  std::vector<Variable> sample_stats;
  std::map<std::string, std::string> attributes;

  /// In ArviZ's netCDF-4 layout.
  void write(const std::filesystem::path& file) const;
};

}  // namespace ligeia
