#pragma once

#include "table.hpp"

/// Other codes' posteriors of H0. All of this throws InputError.
namespace ligeia {

/// Calls `use` while the file is open.
void with_outside_table(const std::filesystem::path& file,
                        const std::function<void(const Table&)>& use);

std::string hubble_column(const Table& table);

/// Whether these are in order, as a grid's nodes are and draws are not.
bool is_grid(const std::vector<double>& values);

}  // namespace ligeia
