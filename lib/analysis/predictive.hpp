#pragma once

#include <filesystem>
#include <nlohmann/json.hpp>

namespace ligeia {

/// Posterior predictive p-values of the detected sources, by quantity, from the observed and the
/// predicted picks in a posterior file of `events` events. Throws InputError.
nlohmann::ordered_json predictive_p_values(const std::filesystem::path& file, std::int64_t events);

}  // namespace ligeia
