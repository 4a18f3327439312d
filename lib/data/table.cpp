#include "table.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <fstream>
#include <span>

#include "files.hpp"
#include "ligeia/core/error.hpp"
#include "ligeia/data/catalog.hpp"

namespace ligeia {
namespace {

constexpr std::size_t kMaxTitleLines = 1000;
constexpr std::size_t kMaxListed = 12;
constexpr std::size_t kTextBlockRows = 1 << 15;

/// Blanks separate in runs. A separator within double quotes is text.
Names split(std::string_view line, char separator) {
  Names cells(1);
  bool quoted = false;
  for (const char c : line) {
    if (c == '"') {
      quoted = !quoted;
    } else if (!quoted && (c == separator || (separator == ' ' && c == '\t'))) {
      if (separator != ' ' || !cells.back().empty()) cells.emplace_back();
    } else {
      cells.back() += c;
    }
  }
  for (std::string& cell : cells) boost::trim(cell);
  return cells;
}

/// Spreadsheets pad lines with separators.
Names without_padding(Names cells) {
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// A spreadsheet's error, such as #DIV/0! or #N/A, does not.
bool starts_comment(const std::string& cell) {
  const bool error =
      cell == "#N/A" || (!cell.contains(' ') && (cell.ends_with('!') || cell.ends_with('?')));
  return cell.starts_with('#') && !error;
}

std::optional<double> parse_number(std::string cell, char separator) {
  // Spreadsheets that separate by semicolons write decimal commas.
  if (separator == ';') std::ranges::replace(cell, ',', '.');
  double value = 0;
  const char* end = cell.data() + cell.size();
  const auto [stop, error] = std::from_chars(cell.data() + (cell[0] == '+' ? 1 : 0), end, value);
  return stop == end && error == std::errc() ? std::optional(value) : std::nullopt;
}

double to_number(const std::string& cell, char separator) {
  if (cell.empty() || cell == "--" || same_name(cell, "null") || same_name(cell, "na"))
    return kUnknown;
  if (const auto value = parse_number(cell, separator)) return *value;
  throw InputError("{:?} is not a number; write one like 1234.5", cell.substr(0, 40));
}

}  // namespace

void append(Columns& columns, const Columns& block) {
  for (const auto& [name, values] : block)
    columns[name].insert(columns[name].end(), values.begin(), values.end());
}

void require_equal_weights(const std::vector<double>& weights, const std::string& name) {
  if (std::ranges::adjacent_find(weights, std::not_equal_to()) != weights.end())
    throw InputError("its rows have unequal {}; resample them to equal ones", name);
}

std::string listed(const Names& names) {
  Names shown(names.begin(),
              names.begin() + std::min<std::ptrdiff_t>(std::ssize(names), kMaxListed));
  for (std::string& name : shown) name = fmt::format("{:?}", name.substr(0, 80));
  if (names.size() > shown.size())
    shown.push_back(fmt::format("and {} more", names.size() - shown.size()));
  return names.empty() ? "none" : fmt::format("{}", fmt::join(shown, ", "));
}

std::string Table::find(const Names& aliases) const {
  for (const std::string& alias : aliases) {
    if (std::ranges::count(names, alias) == 1) return alias;
    const auto matches = [&](const std::string& name) { return same_name(name, alias); };
    const auto count = std::ranges::count_if(names, matches);
    if (count > 1) throw InputError("the column '{}' is given twice; keep one", alias);
    if (count == 1) return *std::ranges::find_if(names, matches);
  }
  return {};
}

std::string Table::require(const Names& aliases) const {
  const std::string name = find(aliases);
  if (!name.empty()) return name;
  throw InputError("there is no column '{}', only {}; add it (docs/data.md gives the layouts)",
                   aliases[0], listed(names));
}

Columns Table::read(Names wanted) const {
  std::erase(wanted, "");
  const std::string first = wanted.empty() ? "" : wanted[0];
  std::ranges::sort(wanted);
  wanted.erase(std::ranges::unique(wanted).begin(), wanted.end());
  Columns columns = load(wanted);
  for (const auto& [name, values] : columns) {
    if (values.empty())
      throw InputError("{}: it has no samples; add some, or leave the file out", name);
    if (values.size() == columns[first].size()) continue;
    throw InputError("{} has {} rows and {} has {}; give every column one row a sample", name,
                     values.size(), first, columns[first].size());
  }
  return columns;
}

TextTable::TextTable(const std::filesystem::path& file, const Names& keys) : file_(file) {
  require_file(file);
  std::ifstream stream(file);
  for (std::string line; header_line_ < kMaxTitleLines && read_line(stream, line);) {
    ++header_line_;
    if (boost::trim_left_copy(line).starts_with('#'))
      boost::trim_left_if(line, boost::is_any_of("# \t"));
    for (const char separator : {',', ';', '\t', ' '}) {
      names_ = without_padding(split(line, separator));
      separator_ = separator;
      // A title may mention one column, but a header has two, or nothing else.
      const auto known = std::ranges::count_if(names_, [&](const std::string& name) {
        return std::ranges::any_of(keys, [&](const auto& key) { return same_name(key, name); });
      });
      if (known > 0 && (separator != ' ' ? names_.size() > 1 : known > 1 || names_.size() <= 2))
        return;
    }
  }
  throw InputError(
      "it is neither HDF5, JSON nor a UTF-8 table with a header such as {:?}; check the file",
      keys[0]);
}

TextTable TextTable::without_header(const std::filesystem::path& file, Names names,
                                    std::map<std::string, double> words) {
  TextTable table;
  table.file_ = file;
  table.names_ = std::move(names);
  table.words_ = std::move(words);
  return table;
}

TextTable TextTable::of_numbers(const std::filesystem::path& file, Names names) {
  require_file(file);
  TextTable table = without_header(file, std::move(names), {});
  std::ifstream stream(file);
  for (std::string line; table.header_line_ < kMaxTitleLines && read_line(stream, line);
       ++table.header_line_) {
    for (const char separator : {';', ',', ' '}) {
      const Names cells = without_padding(split(line, table.separator_ = separator));
      const auto is_number = [&](const std::string& cell) {
        return parse_number(cell, separator).has_value();
      };
      // No title holds one like 1e-23, so a damaged first row is not taken for a title.
      const auto has_exponent = [&](const std::string& cell) {
        return is_number(cell) && boost::icontains(cell, "e");
      };
      if (cells.size() == table.names_.size() &&
          (std::ranges::all_of(cells, is_number) || std::ranges::any_of(cells, has_exponent)))
        return table;
    }
  }
  throw InputError("no line holds just the numbers {}; check the file", listed(table.names_));
}

void TextTable::for_each_row(const std::function<void(std::size_t, const Names&)>& use) const {
  std::ifstream stream(file_);
  std::size_t number = 0;
  for (std::string line; read_line(stream, line);) {
    if (++number <= header_line_) continue;
    Names cells = split(line, separator_);
    const std::size_t given = cells.size();
    cells = without_padding(std::move(cells));
    if (cells.empty() || starts_comment(cells[0])) continue;
    if (cells.size() > names_.size() ||
        (separator_ == ' ' ? cells.size() : given) < names_.size()) {
      if (header_line_ == 0)
        throw InputError("line {} has {} cells, not {}; is it another edition?", number,
                         cells.size(), names_.size());
      throw InputError("line {} has {} cells and the header {}; give each name one", number,
                       cells.size(), names_.size());
    }
    cells.resize(names_.size());
    use(number, cells);
  }
}

std::size_t TextTable::index_of(const std::string& name) const {
  return std::ranges::find(names_, name) - names_.begin();
}

void TextTable::for_each_block(const Names& wanted, const BlockUse& use) const {
  Columns block;
  std::vector<std::pair<std::size_t, std::vector<double>*>> places;
  for (const std::string& name : wanted) places.emplace_back(index_of(name), &block[name]);
  std::size_t rows = 0;
  for_each_row([&](std::size_t line, const Names& cells) {
    for (const auto& [index, values] : places) {
      try {
        const auto word = words_.find(cells[index]);
        values->push_back(word != words_.end() ? word->second
                                               : to_number(cells[index], separator_));
      } catch (const InputError& error) {
        throw InputError("line {}: {}: {}", line, names_[index], error.what());
      }
    }
    if (++rows % kTextBlockRows != 0) return;
    use(block);
    for (auto& [name, values] : block) values.clear();
  });
  use(block);
}

Table TextTable::numbers() const {
  return {names_, [this](const Names& wanted) {
            Columns columns;
            for_each_block(wanted, [&](const Columns& block) { append(columns, block); });
            return columns;
          }};
}

Names TextTable::texts(const std::string& name) const {
  Names column;
  for_each_row(
      [&](std::size_t /*line*/, const Names& cells) { column.push_back(cells[index_of(name)]); });
  return column;
}

}  // namespace ligeia
