#pragma once

#include "json_input.hpp"
#include "ligeia/models/model.hpp"
#include "ligeia/samplers/prior.hpp"

namespace ligeia {

/// From the "priors" and "constraints" of a config in `folder`, with the declared constraints.
/// It writes them to `resolved`, with what files held in place of their names.
PriorDefinition read_priors(const Field& config, const Declaration& declared,
                            const std::filesystem::path& folder, nlohmann::ordered_json& resolved);

}  // namespace ligeia
