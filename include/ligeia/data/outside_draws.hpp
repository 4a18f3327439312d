#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace ligeia {

/// Another code's equal-weight draws of H0 and of whichever of `names` it has, under those names.
/// The file is a text table, an HDF5 table or a bilby result. Throws InputError.
std::map<std::string, std::vector<double>> read_outside_draws(
    const std::filesystem::path& file, const std::vector<std::string>& names);

}  // namespace ligeia
