#pragma once

#include "ligeia/simulate/simulate.hpp"
#include "mock_survey.hpp"

namespace ligeia {

/// A mock whose mergers lie in a survey's galaxies, and have sky positions with an error of
/// `sky_error` radians at the threshold. Writes survey.fits and sky_maps/ to `folder`.
Mock simulate_dark(const Simulation& simulation, const MockSurvey& survey, double sky_error,
                   const std::filesystem::path& folder);

}  // namespace ligeia
