#pragma once

#include <filesystem>

#include "analysis/json_input.hpp"
#include "ligeia/simulate/simulate.hpp"

namespace ligeia {

/// A config's `network`, whose paths are relative to `folder`. Throws InputError.
Network read_network(const Field& field, const std::filesystem::path& folder);

/// sources.dat and each detector's amplitude spectrum, as bilby reads them.
void write_for_bilby(const Mock& mock, const Network& network, const std::filesystem::path& folder);

}  // namespace ligeia
