#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <variant>
#include <vector>

namespace ligeia {

inline constexpr int kResultFormatVersion = 1;

struct Variable {
  /// A single is stored as float32.
  enum class Kind : std::uint8_t { real, integer, boolean, single };
  std::string name;
  /// Row after row, these fill the axes, the last of them fastest.
  Eigen::MatrixXd values;
  Kind kind = Kind::real;
  std::map<std::string, std::string> attributes;
  std::vector<std::string> axes{"chain", "draw"};
};

struct VariableGroup {
  using Labels =
      std::variant<std::vector<std::int64_t>, std::vector<double>, std::vector<std::string>>;
  std::string name;
  std::map<std::string, Labels> axes;
  std::vector<Variable> variables;
};

/// 0, 1, ..., count - 1.
std::vector<std::int64_t> counting(std::int64_t count);

/// In ArviZ's netCDF-4 layout. `summary` is the text of summary.json.
void write_posterior(const std::vector<VariableGroup>& groups, const std::string& summary,
                     const std::filesystem::path& file);

/// The parameters' draws in a posterior file, chain after chain. Throws InputError.
std::vector<Variable> read_parameters(const std::filesystem::path& file,
                                      const std::vector<std::string>& names);

}  // namespace ligeia
