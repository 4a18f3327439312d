#pragma once

#include <filesystem>
#include <functional>

#include "data/table.hpp"

namespace ligeia {

/// A table too large to hold, read a block of rows at a time. Missing values are NaN.
struct RowStream {
  Names names;
  /// Takes distinct names as the file spells them. Throws InputError.
  std::function<void(const Names&, const BlockUse&)> for_each_block;
};

/// A FITS, HDF5, Parquet or text table, told apart by content. A text table's header has one of
/// `keys`. Throws InputError.
RowStream open_rows(const std::filesystem::path& file, const Names& keys);

/// The same, or GLADE+'s own text file, which has no header.
RowStream open_glade_rows(const std::filesystem::path& file);

/// Arrow needs over a hundred libraries, so this lives in a module that is loaded on demand.
extern "C" void ligeia_open_parquet(const std::filesystem::path& file, RowStream& rows);

}  // namespace ligeia
