#pragma once

#include <cstdint>
#include <filesystem>

namespace ligeia {

enum class ExportFormat : std::uint8_t { bilby, popsummary, csv };

/// Writes the finished run in `folder` as a file that other programs read. Throws InputError.
void export_run(const std::filesystem::path& folder, ExportFormat format,
                const std::filesystem::path& file, bool overwrite);

}  // namespace ligeia
