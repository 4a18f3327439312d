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
/// Of each event at each draw, in the groups `events` and `predicted`.
inline constexpr Eigen::Index kPicks = 20;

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

/// In ArviZ's netCDF-4 layout. `summary` is the text of summary.json.
void write_posterior(const std::vector<VariableGroup>& groups, const std::string& summary,
                     const std::filesystem::path& file);

/// Those of one group of a posterior file, each flattened into a column. Throws InputError.
std::vector<Variable> read_variables(const std::filesystem::path& file, const std::string& group,
                                     const std::vector<std::string>& names);

}  // namespace ligeia
