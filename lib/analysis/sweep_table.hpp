#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace ligeia {

struct SweepTable {
  struct Column {
    std::string parameter;
    std::string latex;  ///< Its symbol, or empty to show the name as text.
  };
  struct Row {
    std::string name;
    /// Why its folder has no result to show, or empty.
    std::string absence;
  };
  std::vector<Column> columns;
  std::vector<Row> rows;
  bool by_mode = false;

  /// Reads the rows' results in `folder`, writes the three files there, and returns table.txt.
  [[nodiscard]] std::string write(const std::filesystem::path& folder) const;
};

}  // namespace ligeia
