#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "event_samples.hpp"
#include "ligeia/data/sources.hpp"

namespace ligeia {

/// Injections' priors are relative to isotropic spins up to this, as in the LVK's O3 sets. Rows
/// with a greater spin have no weight.
inline constexpr double kInjectedSpinMax = 0.998;

/// Found injections, and what is known of how they were found.
struct InjectionSet {
  std::string layout;
  Injections injections;
  Threshold threshold;  ///< As far as it is known.
  /// Of each row; any may be empty. A row that no search was run on has the FAR kUnknown.
  std::vector<double> far;
  std::vector<double> snr;
  std::vector<double> run;  ///< A Run.
};

/// `implied_far` is that of the events' selection. It serves if `asked` has none and the file can
/// be cut. Throws InputError.
InjectionSet read_injections(const std::filesystem::path& file, const Threshold& asked,
                             double implied_far, const Needs& needs);

/// The same, but a large plain file's rows are left there, as Injections::stored. The set then has
/// no FARs or SNRs, and `run` has an even selection of the rows.
InjectionSet open_injections(const std::filesystem::path& file, const Threshold& asked,
                             double implied_far, const Needs& needs);

/// The name of a file's injection layout, or empty if it has none.
std::string injection_layout(const std::filesystem::path& file);

}  // namespace ligeia
