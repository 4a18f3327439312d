#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ligeia {

using Names = std::vector<std::string>;
using Columns = std::map<std::string, std::vector<double>>;

using BlockUse = std::function<void(const Columns&)>;

inline constexpr std::size_t kMaxRows = 500'000'000;

/// Named columns of numbers in a file, which are read only when asked for.
struct Table {
  Names names;
  /// Takes names as the file spells them.
  std::function<Columns(const Names&)> load;

  /// The first of `aliases` that is here in any letter case, as the file spells it, or else empty.
  [[nodiscard]] std::string find(const Names& aliases) const;
  /// The same, but throws InputError with what is here instead.
  [[nodiscard]] std::string require(const Names& aliases) const;
  /// Columns of one length. Empty names are passed over.
  [[nodiscard]] Columns read(Names wanted) const;
};

void append(Columns& columns, const Columns& block);

/// Throws InputError unless the column `name` weights all rows alike.
void require_equal_weights(const std::vector<double>& weights, const std::string& name);

/// A short list for a message.
std::string listed(const Names& names);

/// A table in a text file, split by commas, semicolons, tabs or blanks. Its header is the first
/// line that has one of `keys`, perhaps after a '#'. Throws InputError.
class TextTable {
 public:
  TextTable(const std::filesystem::path& file, const Names& keys);
  /// One that is split by blanks. Cells that are among `words` stand for their numbers.
  static TextTable without_header(const std::filesystem::path& file, Names names,
                                  std::map<std::string, double> words);
  /// One that starts at the first line of as many numbers as `names`, whatever comes before.
  static TextTable of_numbers(const std::filesystem::path& file, Names names);

  /// An empty cell is NaN. The result refers to this table.
  [[nodiscard]] Table numbers() const;
  [[nodiscard]] Names texts(const std::string& name) const;

  /// The numbers, a block of rows at a time.
  void for_each_block(const Names& wanted, const BlockUse& use) const;

 private:
  TextTable() = default;
  /// Calls `use(line number, cells)` for each row.
  void for_each_row(const std::function<void(std::size_t, const Names&)>& use) const;
  [[nodiscard]] std::size_t index_of(const std::string& name) const;

  std::filesystem::path file_;
  Names names_;
  std::map<std::string, double> words_;
  char separator_ = ' ';
  std::size_t header_line_ = 0;
};

}  // namespace ligeia
