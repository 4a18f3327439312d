#pragma once

#include <span>

#include "ligeia/data/catalog.hpp"
#include "table.hpp"

namespace ligeia {

/// Every row of each column, with its prior. Throws InputError.
std::vector<ExtraColumn> read_extras(const Table& table, std::span<const Column> columns);

/// Throws InputError for a value beyond its column's range, or a prior that is not positive.
void check_extras(const MergerSamples& samples);

}  // namespace ligeia
