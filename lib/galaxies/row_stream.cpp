#include "row_stream.hpp"

#include <fstream>
#include <memory>

#include "core/module.hpp"
#include "data/files.hpp"
#include "data/hdf5.hpp"
#include "fits.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

RowStream fits_rows(const fs::path& file) {
  const FitsTable fits(file);
  return {fits.names(), [fits](const Names& wanted, const BlockUse& use) {
            // So few that the rows stay in the library's buffers while each column is read.
            constexpr std::int64_t kRows = 2048;
            for (const std::string& name : wanted) {
              if (fits.repeat(name) != 1)
                throw InputError("{}: it is not one number a row; map another column", name);
            }
            Columns block;
            for (std::int64_t row = 0; row < fits.rows(); row += kRows) {
              for (const std::string& name : wanted)
                block[name] = fits.read(name, row, std::min(kRows, fits.rows() - row));
              use(block);
            }
          }};
}

/// Calls `use` with the file's table: the datasets of its root, or else its one group or dataset.
template <class Use>
auto with_hdf5_table(const fs::path& file, const Use& use) {
  return hdf5::read_file(file, [&](hdf5::Group group) {
    constexpr int kMaxDepth = 8;
    for (int depth = 0; depth < kMaxDepth; ++depth) {
      Names inside = group.listObjectNames();
      // Astropy keeps a table's description beside it.
      std::erase_if(inside, [](const auto& name) { return name.ends_with("column_meta__"); });
      if (inside.size() != 1) break;
      if (hdf5::has_dataset(group, inside[0])) return use(group.getDataSet(inside[0]));
      group = group.getGroup(inside[0]);
    }
    return use(group);
  });
}

RowStream hdf5_rows(const fs::path& file) {
  return {with_hdf5_table(file, [](const auto& table) { return hdf5::table_of(table).names; }),
          [file](const Names& wanted, const BlockUse& use) {
            with_hdf5_table(file,
                            [&](const auto& table) { hdf5::for_each_block(table, wanted, use); });
          }};
}

RowStream parquet_rows(const fs::path& file) {
  RowStream rows;
  from_module<decltype(ligeia_open_parquet)>("libligeia_parquet.so", "ligeia_open_parquet")(file,
                                                                                            rows);
  return rows;
}

RowStream text_rows(const TextTable& table) {
  return {table.numbers().names,
          [table](const Names& wanted, const BlockUse& use) { table.for_each_block(wanted, use); }};
}

std::string first_bytes(const fs::path& file) {
  std::string start(4, '\0');
  std::ifstream(file).read(start.data(), std::ssize(start));
  return start;
}

}  // namespace

RowStream open_rows(const fs::path& file, const Names& keys) {
  require_file(file);
  if (hdf5::has_signature(file)) return hdf5_rows(file);
  if (FitsTable::has_signature(file)) return fits_rows(file);
  if (first_bytes(file) == "PAR1") return parquet_rows(file);
  return text_rows(TextTable(file, keys));
}

RowStream open_glade_rows(const fs::path& file) {
  require_file(file);
  const char first = first_bytes(file)[0];
  if (first < '0' || first > '9') return open_rows(file, {"ra", "dec"});
  return text_rows(TextTable::without_header(
      file,
      {"GLADE",   "PGC",     "GWGC",    "HyperLEDA", "2MASS",    "WISExSCOS", "SDSS",  "is_galaxy",
       "ra",      "dec",     "B",       "B_err",     "B_flag",   "B_abs",     "J",     "J_err",
       "H",       "H_err",   "K",       "K_err",     "W1",       "W1_err",    "W2",    "W2_err",
       "W1_flag", "B_J",     "B_J_err", "z_helio",   "z_cmb",    "corrected", "v_err", "z_err",
       "d_L",     "d_L_err", "origin",  "mass",      "mass_err", "mass_flag", "rate",  "rate_err"},
      {{"G", 1}, {"Q", 0}}));
}

}  // namespace ligeia
