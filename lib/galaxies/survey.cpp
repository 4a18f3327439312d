#include "survey.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "data/files.hpp"
#include "row_stream.hpp"
#include "store.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;

/// Beyond these lie the marks that surveys put for a missing value, such as -9999, 37.5 and 99.
constexpr double kBrightest = -5;
constexpr double kFaintestMagnitude = 35;
constexpr double kMaxRedshift = 20;

/// One pass over a survey's files.
class Reading {
 public:
  Reading(const Survey& survey, const GalaxyStore::Add& add)
      : survey_(survey), add_(add), removed_(survey.cuts.size()) {}

  void read(const fs::path& file) {
    Names keys = survey_.ra;
    keys.insert(keys.end(), survey_.dec.begin(), survey_.dec.end());
    const RowStream rows = survey_.glade_text ? open_glade_rows(file) : open_rows(file, keys);
    const Table table{rows.names};
    // In the order in which take() reads them.
    Names columns;
    const auto want = [&](const std::string& role, const Names& aliases) {
      if (columns.emplace_back(table.find(aliases)).empty()) {
        throw InputError("there is no column {:?}, only {}; correct survey.{}", aliases[0],
                         listed(table.names), role);
      }
    };
    for (const Cut& cut : survey_.cuts) {
      for (const std::string& name : cut.columns)
        want("cuts, where null drops a preset's cut", {name});
    }
    want("columns.ra", survey_.ra);
    want("columns.dec", survey_.dec);
    want("columns.redshift", survey_.redshift);
    want("columns.magnitude", survey_.magnitude);
    want("columns.g_magnitude", has_colour(survey_.band) ? survey_.g_magnitude : survey_.magnitude);
    for (const Names& error : survey_.errors) want("columns.redshift_error", error);

    Names distinct = columns;
    std::ranges::sort(distinct);
    distinct.erase(std::ranges::unique(distinct).begin(), distinct.end());
    std::vector<const double*> sources(columns.size());
    std::vector<double> row(columns.size());
    rows.for_each_block(distinct, [&](const Columns& block) {
      for (std::size_t c = 0; c < columns.size(); ++c) sources[c] = block.at(columns[c]).data();
      for (std::size_t i = 0, count = block.begin()->second.size(); i < count; ++i) {
        for (std::size_t c = 0; c < row.size(); ++c) row[c] = sources[c][i];
        take(row);
      }
    });
    files_.push_back(fs::absolute(file).string());
  }

  [[nodiscard]] Json finish() const {
    Json removed = Json::object();
    for (std::size_t c = 0; c < removed_.size(); ++c) removed[survey_.cuts[c].label] = removed_[c];
    removed["a missing or impossible value"] = missing_;
    if (has_colour(survey_.band)) removed["g - r outside -0.1 to 1.9"] = off_colour_;
    if (kept_ == 0)
      throw InputError("none of the survey's {} rows is left; removed: {}", rows_, removed.dump());
    if (!survey_.angle_unit && could_be_radians_) {
      throw InputError(
          R"(survey.angles: the positions may be radians; write "radians" or "degrees")");
    }
    return {{"files", files_}, {"rows", rows_}, {"removed", removed}, {"galaxies", kept_}};
  }

 private:
  void take(std::span<const double> row) {
    ++rows_;
    for (std::size_t c = 0; c < removed_.size(); ++c) {
      const Cut& cut = survey_.cuts[c];
      if (!cut.passes(row.first(cut.columns.size()))) {
        ++removed_[c];
        return;
      }
      row = row.subspan(cut.columns.size());
    }
    const double ra = row[0] * survey_.angle_unit.value_or(sky::kDegree);
    const double dec = row[1] * survey_.angle_unit.value_or(sky::kDegree);
    const double redshift = row[2] * survey_.redshift_unit;
    const auto [magnitude, colour] = sdss_photometry(survey_.band, row[3], row[4]);
    double variance = 0;
    bool has_error = survey_.errors.empty();
    for (const double error : row.subspan(5)) {
      if (std::isnan(error) || error < 0 || error * survey_.redshift_unit >= kMaxRedshift) continue;
      variance += error * error;
      has_error = true;
    }
    const auto seen = [](double value) { return value > kBrightest && value < kFaintestMagnitude; };
    if (survey_.angle_unit == 1 && std::abs(dec) > 2 && std::abs(dec) <= 90)
      throw InputError(R"(a declination is {}, so survey.angles cannot be "radians")", dec);
    if (!(std::abs(ra) < 7 && std::abs(dec) < 1.570797 && redshift > 0 && redshift < kMaxRedshift &&
          has_error && seen(row[3]) && seen(row[4]))) {
      ++missing_;
    } else if (colour <= kBluest || colour >= kReddest) {
      ++off_colour_;
    } else {
      ++kept_;
      could_be_radians_ = could_be_radians_ && std::abs(row[0]) < 6.3 && std::abs(row[1]) < 1.58;
      const double error =
          std::hypot(std::sqrt(variance) * survey_.redshift_unit, survey_.fixed_error);
      add_({static_cast<std::uint32_t>(sky::pixel_at(Galaxy::kOrder, ra, dec)),
            static_cast<float>(redshift), static_cast<float>(error), static_cast<float>(magnitude),
            static_cast<float>(colour)});
    }
  }

  const Survey& survey_;
  const GalaxyStore::Add& add_;
  Names files_;
  std::vector<std::uint64_t> removed_;
  std::uint64_t rows_ = 0;
  std::uint64_t missing_ = 0;
  std::uint64_t off_colour_ = 0;
  std::uint64_t kept_ = 0;
  bool could_be_radians_ = true;
};

}  // namespace

Cut Cut::between(const std::string& column, double low, double high) {
  return {fmt::format("{} outside {} to {}", column, low, high),
          {column},
          [=](std::span<const double> row) { return row[0] >= low && row[0] <= high; }};
}

Cut Cut::one_of(const std::string& column, const std::vector<double>& values) {
  return {fmt::format("{} not {}", column, fmt::join(values, " or ")),
          {column},
          [=](std::span<const double> row) { return std::ranges::count(values, row[0]) > 0; }};
}

Survey Survey::in_band(Band band) {
  Survey survey{.band = band};
  if (band == Band::none) return survey;
  const std::string name = has_colour(band) ? "r" : band_names()[static_cast<std::size_t>(band)];
  survey.magnitude.insert(survey.magnitude.end(), {name, band == Band::b_j ? "m_bJ" : "m_" + name});
  return survey;
}

Survey Survey::des_y6_gold() {
  return {.band = Band::r_des,
          .redshift = {"DNF_Z"},
          .errors = {{"DNF_ZSIGMA"}},
          .magnitude = {"BDF_MAG_R_CORRECTED"},
          .g_magnitude = {"BDF_MAG_G_CORRECTED"},
          .angle_unit = sky::kDegree,
          .cuts = {Cut::one_of("FLAGS_FOOTPRINT", {1}), Cut::one_of("FLAGS_FOREGROUND", {0}),
                   Cut::one_of("FLAGS_GOLD", {0}), Cut::one_of("EXT_XGB", {4}),
                   Cut::between("BDF_MAG_I_CORRECTED", kBrightest, kFaintestMagnitude),
                   Cut::between("BDF_MAG_Z_CORRECTED", kBrightest, kFaintestMagnitude)}};
}

Survey Survey::glade_plus(Band band) {
  Survey survey = in_band(band);
  survey.redshift = {"z_cmb"};
  survey.errors = {{"z_err"}, {"v_err"}};
  survey.angle_unit = sky::kDegree;
  survey.cuts = {Cut::one_of("is_galaxy", {1}),
                 Cut::one_of("origin", {1, 3}),
                 {"z under 0.05 with no peculiar velocity",
                  {"corrected", "z_cmb"},
                  [](std::span<const double> row) { return row[0] == 1 || row[1] > 0.05; }}};
  survey.glade_text = true;
  return survey;
}

void store_survey(const Survey& survey, const fs::path& store) {
  std::vector<fs::path> files;
  for (const fs::path& path : survey.paths) {
    const std::vector<fs::path> found =
        files_at(path, {".fits", ".fit", ".fits.gz", ".h5", ".hdf", ".hdf5", ".parquet", ".parq",
                        ".pq", ".csv", ".tsv", ".dat", ".txt"});
    if (found.empty())
      throw InputError("{}: there are no survey files here; correct the path", path.string());
    for (const fs::path& file : found) {
      if (std::ranges::count(files, fs::weakly_canonical(file)) > 0)
        throw InputError("{}: the survey has this file twice; name it once", file.string());
      files.push_back(fs::weakly_canonical(file));
    }
  }
  GalaxyStore::write(store, survey.band, [&](const GalaxyStore::Add& add) {
    Reading reading(survey, add);
    for (const fs::path& file : files) in_context(file.string(), [&] { reading.read(file); });
    return reading.finish();
  });
}

}  // namespace ligeia
