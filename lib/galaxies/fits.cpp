#include "fits.hpp"

#include <fitsio.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/trim.hpp>
#include <cmath>
#include <fstream>

#include "data/files.hpp"
#include "ligeia/core/error.hpp"

namespace ligeia {
namespace {

/// Calls a CFITSIO function with its status last.
template <class Function, class... Arguments>
void call(Function function, Arguments... arguments) {
  int status = 0;
  function(arguments..., &status);
  if (status == 0) return;
  std::array<char, FLEN_STATUS> text{};
  fits_get_errstatus(status, text.data());
  throw InputError("it is not a whole FITS table ({}); check the file and the disk", text.data());
}

std::shared_ptr<void> owned(fitsfile* file) {
  return {file, [](fitsfile* open) {
            int status = 0;
            ffclos(open, &status);
          }};
}

fitsfile* raw(const std::shared_ptr<void>& file) { return static_cast<fitsfile*>(file.get()); }

}  // namespace

bool FitsTable::has_signature(const std::filesystem::path& file) {
  std::string start(9, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start == "SIMPLE  =" || start.starts_with("\x1f\x8b");
}

FitsTable::FitsTable(const std::filesystem::path& file) {
  require_file(file);
  fitsfile* opened = nullptr;
  // The "disk" calls take a name as it is, never as an address or a filter.
  call(ffdkopn, &opened, std::filesystem::absolute(file).c_str(), READONLY);
  file_ = owned(opened);
  for (int type = IMAGE_HDU; type == IMAGE_HDU;) call(ffmrhd, opened, 1, &type);
  LONGLONG rows = 0;
  int columns = 0;
  call(ffgnrwll, opened, &rows);
  call(ffgncl, opened, &columns);
  rows_ = rows;
  for (int c = 1; c <= columns; ++c) names_.push_back(key(fmt::format("TTYPE{}", c)));
}

FitsTable::FitsTable(const std::filesystem::path& file,
                     const std::vector<std::pair<std::string, std::string>>& columns,
                     const std::map<std::string, std::string>& texts,
                     const std::map<std::string, std::int64_t>& numbers) {
  std::filesystem::remove(file);
  fitsfile* created = nullptr;
  call(ffdkinit, &created, std::filesystem::absolute(file).c_str());
  file_ = owned(created);
  auto writable = columns;
  std::vector<char*> names;
  std::vector<char*> types;
  for (auto& [name, type] : writable) {
    names_.push_back(name);
    names.push_back(name.data());
    types.push_back(type.data());
  }
  call(ffcrtb, created, BINARY_TBL, 0, static_cast<int>(names.size()), names.data(), types.data(),
       nullptr, nullptr);
  for (const auto& [name, text] : texts) call(ffpkys, created, name.c_str(), text.c_str(), nullptr);
  for (const auto& [name, number] : numbers) call(ffpkyj, created, name.c_str(), number, nullptr);
}

int FitsTable::number_of(const std::string& name) const {
  return static_cast<int>(std::ranges::find(names_, name) - names_.begin()) + 1;
}

std::int64_t FitsTable::repeat(const std::string& name) const {
  int type = 0;
  LONGLONG count = 0;
  LONGLONG width = 0;
  call(ffgtclll, raw(file_), number_of(name), &type, &count, &width);
  return count;
}

std::string FitsTable::key(const std::string& name) const {
  std::array<char, FLEN_VALUE> text{};
  int status = 0;
  ffgkys(raw(file_), name.c_str(), text.data(), nullptr, &status);
  return boost::trim_copy(std::string(text.data()));
}

std::vector<double> FitsTable::read(const std::string& name, std::int64_t row,
                                    std::int64_t count) const {
  std::vector<double> values(count);
  int any_null = 0;
  in_context(name, [&] {
    call(ffgcvd, raw(file_), number_of(name), row + 1, 1, count, NAN, values.data(), &any_null);
  });
  return values;
}

void FitsTable::append(std::span<std::vector<double>> columns) {
  long batch = 0;
  call(ffgrsz, raw(file_), &batch);
  // In batches that fit the library's buffers, each row is written once.
  for (std::int64_t first = 0; first < std::ssize(columns[0]); first += batch) {
    const std::int64_t count = std::min(batch, std::ssize(columns[0]) - first);
    for (int c = 0; c < std::ssize(columns); ++c)
      call(ffpcld, raw(file_), c + 1, rows_ + 1, 1, count, &columns[c][first]);
    rows_ += count;
  }
}

void FitsTable::flush() { call(ffflus, raw(file_)); }

}  // namespace ligeia
