#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "data/table.hpp"

namespace ligeia {

/// The first table of a FITS file, which may be gzipped. Reading throws InputError.
class FitsTable {
 public:
  static bool has_signature(const std::filesystem::path& file);
  explicit FitsTable(const std::filesystem::path& file);

  /// Starts a new file. `columns` pair a name with a FITS type, such as "E", "D" or "K".
  FitsTable(const std::filesystem::path& file,
            const std::vector<std::pair<std::string, std::string>>& columns,
            const std::map<std::string, std::string>& texts = {},
            const std::map<std::string, std::int64_t>& numbers = {});

  [[nodiscard]] const Names& names() const { return names_; }
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  /// How many values a row holds in this column.
  [[nodiscard]] std::int64_t repeat(const std::string& name) const;
  /// A header's entry, or empty.
  [[nodiscard]] std::string key(const std::string& name) const;
  /// `count` values from the start of a row on. Nulls are NaN.
  [[nodiscard]] std::vector<double> read(const std::string& name, std::int64_t row,
                                         std::int64_t count) const;

  /// One vector for each column.
  void append(std::span<std::vector<double>> columns);
  /// Throws if what was written did not reach the file.
  void flush();

 private:
  [[nodiscard]] int number_of(const std::string& name) const;

  std::shared_ptr<void> file_;
  Names names_;
  std::int64_t rows_ = 0;
};

}  // namespace ligeia
