#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "data/table.hpp"
#include "photometry.hpp"

namespace ligeia {

/// Keeps the rows for which `passes` holds of the values in `columns`.
struct Cut {
  std::string label;
  Names columns;
  std::function<bool(std::span<const double>)> passes;

  /// NaN passes neither.
  static Cut between(const std::string& column, double low, double high);
  static Cut one_of(const std::string& column, const std::vector<double>& values);
};

/// A galaxy survey's files, and how to read them. Each column has aliases, in any letter case.
struct Survey {
  std::vector<std::filesystem::path> paths;  ///< Files, folders or globs.
  Band band = Band::none;
  Names ra{"ra", "RAJ2000"};
  Names dec{"dec", "DEJ2000"};
  Names redshift{"z", "redshift"};
  /// They add in quadrature, with `fixed_error`.
  std::vector<Names> errors{{"sigmaz", "z_err", "redshift_error"}};
  Names magnitude{"magnitude", "mag"};
  Names g_magnitude{"g", "m_g"};  ///< For the bands that have a colour.
  double fixed_error = 0;
  double redshift_unit = 1;          ///< Of the redshift's column and the errors'.
  std::optional<double> angle_unit;  ///< In radians. If unset, degrees unless that looks wrong.
  std::vector<Cut> cuts;
  bool glade_text = false;

  static Survey in_band(Band band);
  static Survey des_y6_gold();
  static Survey glade_plus(Band band);
};

/// Reads the survey once, and writes a GalaxyStore. Throws InputError.
void store_survey(const Survey& survey, const std::filesystem::path& store);

}  // namespace ligeia
