#include "injection_file.hpp"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numbers>
#include <optional>
#include <span>

#include "extra_columns.hpp"
#include "files.hpp"
#include "fixed_cosmology.hpp"
#include "known_events.hpp"
#include "ligeia/core/constants.hpp"
#include "plain_layout.hpp"

namespace ligeia {
namespace {

using hdf5::Group;
using Rows = std::vector<std::size_t>;

constexpr std::size_t kMaxHeldInjections = 4'000'000;
constexpr std::size_t kMaxStoredRows = 20'000'000'000;
constexpr std::size_t kStoredPart = 1 << 20;
constexpr std::size_t kRunStride = 101;
constexpr double kSemianalyticSnr = 10;
constexpr const char* kCartesian =
    "lnpdraw_mass1_source_mass2_source_redshift_spin1x_spin1y_spin1z_spin2x_spin2y_spin2z";
constexpr const char* kPolar =
    "lnpdraw_mass1_source_mass2_source_redshift_spin1_magnitude_spin1_polar_angle_spin1_azimuthal_"
    "angle_spin2_magnitude_spin2_polar_angle_spin2_azimuthal_angle";

std::string layout_of(const Group& root) {
  if (hdf5::has_dataset(root, "injections/sampling_pdf")) return "O3";
  if (hdf5::has_dataset(root, "events")) {
    const Table table = hdf5::table_of(root.getDataSet("events"));
    if (!table.find({kCartesian}).empty()) return "cumulative, cartesian";
    if (!table.find({kPolar}).empty()) return "cumulative, polar";
    if (!table.find({"lnpdraw_z"}).empty()) return "O4";
  }
  const Table table = hdf5::table_of(root);
  if (!table.find({"pini"}).empty()) return "gwcosmo";
  return table.find({"mass_1"}).empty() ? "" : "plain";
}

std::vector<double> optional_column(const Table& table, const Names& aliases) {
  const std::string name = table.find(aliases);
  return name.empty() ? std::vector<double>() : std::move(table.read({name})[name]);
}

/// The least FAR of any search. A search that missed a row gives no number, or an inverse of zero.
std::vector<double> least_far(const Table& table) {
  Names inverses = table.names;
  Names rates = table.names;
  std::erase_if(inverses,
                [](const std::string& name) { return !("_" + name + "_").contains("_ifar_"); });
  std::erase_if(rates,
                [](const std::string& name) { return !("_" + name + "_").contains("_far_"); });
  std::vector<double> least;
  for (const auto& [name, values] : table.read(inverses.empty() ? rates : inverses)) {
    least.resize(values.size(), HUGE_VAL);
    for (std::size_t i = 0; i < values.size(); ++i) {
      const double far = inverses.empty() ? values[i] : 1 / values[i];
      if (far >= 0) least[i] = std::min(least[i], far);
    }
  }
  return least;
}

/// A limit can only be tightened, since the file lacks the rows beyond it.
void tighten(double& stored, double asked, bool lower_is_stricter, const char* name) {
  if (lower_is_stricter ? asked > stored : asked < stored) {
    throw InputError("it was cut at {} {}, so threshold.{} cannot be {}; prepare it again", name,
                     stored, name, asked);
  }
  if (!std::isnan(asked)) stored = asked;
}

/// Settles the set's threshold, which holds the file's own, and returns the rows that pass.
Rows find_rows(InjectionSet& set, std::size_t count, const Threshold& asked, double implied_far) {
  Threshold& limit = set.threshold;
  const Threshold stored = limit;
  const bool has_far = !set.far.empty();
  tighten(limit.far, std::isnan(asked.far) && (has_far || stored.far > 0) ? implied_far : asked.far,
          true, "far");
  tighten(limit.snr, asked.snr, false, "snr");
  tighten(limit.semianalytic_snr, asked.semianalytic_snr, false, "semianalytic_snr");
  const bool cut_far = limit.far > 0 && limit.far != stored.far;
  const bool cut_snr = limit.snr > 0 && limit.snr != stored.snr;
  if (cut_far && !has_far)
    throw InputError("it has no FARs, so no threshold.far can cut it like the events; remove that");
  if (cut_snr && (set.snr.empty() ||
                  std::ranges::any_of(set.snr, [](double snr) { return std::isnan(snr); }))) {
    throw InputError(
        "not every row has an SNR, so no threshold.snr can cut it like the events; remove that");
  }
  if (set.layout != "plain" && !cut_far && !cut_snr) {
    throw InputError(
        R"(it holds missed injections too; give the events' threshold, such as "threshold": {{"far": 1}})");
  }
  if (limit.far > 0 && std::isnan(limit.semianalytic_snr))
    limit.semianalytic_snr = kSemianalyticSnr;
  Rows rows;
  for (std::size_t i = 0; i < count; ++i) {
    const double snr = set.snr.empty() ? kUnknown : set.snr[i];
    const bool searched = has_far && !std::isnan(set.far[i]);
    const bool fails = searched ? set.far[i] >= limit.far
                                : has_far && limit.far > 0 && !(snr > limit.semianalytic_snr);
    if (!fails && !(snr <= limit.snr)) rows.push_back(i);
  }
  return rows;
}

void keep_rows(InjectionSet& set, const Rows& rows) {
  for (std::vector<double>* column : {&set.far, &set.snr, &set.run}) {
    if (column->empty()) continue;
    for (std::size_t i = 0; i < rows.size(); ++i) (*column)[i] = column->at(rows[i]);
    column->resize(rows.size());
    column->shrink_to_fit();
  }
}

/// The LVK's layouts, whose draws are in source-frame masses, redshift and spins.
class Release {
 public:
  Release(const Table& table, const std::string& layout)
      : polar_(!table.find({"spin1_polar_angle"}).empty()), layout_(layout) {
    draws_ = {layout == "O3" ? "sampling_pdf" : kCartesian};
    if (layout.ends_with("polar")) draws_ = {kPolar};
    if (layout == "O4") {
      draws_ = {"lnpdraw_mass1_source",
                "lnpdraw_mass2_source_GIVEN_mass1_source",
                "lnpdraw_z",
                "lnpdraw_spin1_magnitude",
                "lnpdraw_spin2_magnitude",
                "lnpdraw_spin1_polar_angle",
                "lnpdraw_spin2_polar_angle"};
    }
    Names spins = polar_ ? Names{"spin1_magnitude", "spin1_polar_angle", "spin2_magnitude",
                                 "spin2_polar_angle"}
                         : Names{"spin1x", "spin1y", "spin1z", "spin2x", "spin2y", "spin2z"};
    for (Names* list : {&draws_, &spins}) {
      for (std::string& name : *list) name = table.require({name});
    }
    Names names{table.require({"mass1_source", "mass_1_source"}),
                table.require({"mass2_source", "mass_2_source"}),
                table.require({"redshift", "z"}),
                table.find({"luminosity_distance", "distance"}),
                table.find({"dluminosity_distance_dredshift"}),
                layout.starts_with("cumulative") ? table.require({"weights"})
                                                 : table.find({"mixture_weight", "weights"})};
    names.insert(names.end(), spins.begin(), spins.end());
    names.insert(names.end(), draws_.begin(), draws_.end());
    columns_ = table.read(names);
    for (const std::string& name : names) places_.push_back(&columns_[name]);
  }

  /// Appends a row, unless it has no weight.
  bool append(std::size_t row, MergerSamples& samples, bool with_spins) const {
    const auto value = [&](Place place, double otherwise = kUnknown) {
      return places_[place]->empty() ? otherwise : (*places_[place])[row];
    };
    const std::array bodies{body(0, row), body(1, row)};
    if (value(kWeight, 1) == 0 ||
        std::max(bodies[0].magnitude, bodies[1].magnitude) > kInjectedSpinMax)
      return false;
    const double z = value(kRedshift);
    if (!(z > 0)) throw InputError("redshift: row {} is {}; every value must be positive", row, z);
    const FixedCosmology& usual = FixedCosmology::usual();
    const double distance = value(kDistance, usual.distance(z));
    const double stretch = distance / usual.distance(z);
    if (places_[kSlope]->empty() && std::abs(stretch - 1) > 0.02) {
      throw InputError(
          "row {} has a distance of {} at redshift {}, far from Planck 2015's; add a column "
          "dluminosity_distance_dredshift",
          row, distance, z);
    }
    double density = 0;
    for (const auto* term : std::span(places_).last(draws_.size())) density += (*term)[row];
    if (layout_ != "O3") density = std::exp(density);
    for (const Body& one : bodies) density *= one.jacobian * 2 * kInjectedSpinMax;
    samples.mass_1.push_back(value(kMass1) * (1 + z));
    samples.mass_2.push_back(value(kMass2) * (1 + z));
    samples.distance.push_back(distance);
    samples.prior.push_back(density / (value(kWeight, 1) * (1 + z) * (1 + z) *
                                       value(kSlope, stretch * usual.distance_slope(z))));
    if (with_spins) {
      samples.a_1.push_back(bodies[0].magnitude);
      samples.a_2.push_back(bodies[1].magnitude);
      samples.cos_tilt_1.push_back(bodies[0].cosine);
      samples.cos_tilt_2.push_back(bodies[1].cosine);
    }
    return true;
  }

 private:
  enum Place : std::uint8_t { kMass1, kMass2, kRedshift, kDistance, kSlope, kWeight, kSpins };
  struct Body {
    double magnitude;
    double cosine;
    double jacobian;  ///< To a density in those two, with the azimuth integrated out.
  };

  [[nodiscard]] Body body(std::size_t which, std::size_t row) const {
    constexpr double kTurn = 2 * std::numbers::pi;
    const auto part = [&](std::size_t k) {
      return (*places_[kSpins + which * (polar_ ? 2 : 3) + k])[row];
    };
    const double magnitude = polar_ ? part(0) : std::hypot(part(0), part(1), part(2));
    const double cosine = polar_ ? std::cos(part(1)) : std::clamp(part(2) / magnitude, -1.0, 1.0);
    const double sine = polar_ ? std::sin(part(1)) : std::hypot(part(0), part(1)) / magnitude;
    if (layout_ == "O4") return {magnitude, cosine, 1 / sine};
    return {magnitude, cosine,
            kTurn * (layout_.ends_with("polar") ? 1 / sine : magnitude * magnitude)};
  }

  bool polar_;  ///< Of the columns, which need not be the variables of the density.
  std::string layout_;
  Names draws_;
  Columns columns_;
  std::vector<const std::vector<double>*> places_;
};

/// Fills in the FAR, SNR and run of every row of an LVK layout.
void read_significance(const Group& root, const Table& table, InjectionSet& set) {
  const bool o3 = set.layout == "O3";
  set.far = least_far(table);
  if (set.far.empty()) throw InputError("it has no column of FARs, only {}", listed(table.names));
  constexpr const char* kSemianalytic = "semianalytic_observed_phase_maximized_snr_net";
  set.snr = optional_column(table, {kSemianalytic, "observed_phase_maximized_snr_net",
                                    "observed_snr_net", "optimal_snr_net", "snr_net"});
  set.run = optional_column(table, {"time_geocenter", "gps_time"});
  const Names runs = o3 && hdf5::has_dataset(root, "injections/name")
                         ? hdf5::texts(root.getDataSet("injections/name"))
                         : Names();
  const bool mixed = !table.find({kSemianalytic}).empty();
  for (std::size_t i = 0; i < set.far.size(); ++i) {
    const bool early = i < runs.size() ? same_name(runs[i], "o1") || same_name(runs[i], "o2")
                                       : mixed && set.snr.at(i) > 0;
    if (early) set.far[i] = kUnknown;
    if (mixed && !early) set.snr[i] = kUnknown;
    if (!set.run.empty())
      set.run.at(i) = static_cast<double>(early ? Run::o1_o2 : run_at(set.run.at(i)));
  }
}

/// The further columns of a table of `count` rows, at `rows`.
std::vector<ExtraColumn> extras_at(const Rows& rows, const Table& table, std::size_t count,
                                   const Needs& needs) {
  const MergerSamples all{.extras = read_extras(table, needs.extras)};
  for (const ExtraColumn& extra : all.extras) {
    if (extra.values.size() != count)
      throw InputError("{} has {} rows of {}", extra.column.name, extra.values.size(), count);
  }
  return all.subset(rows).extras;
}

bool is_plain(const std::string& layout) { return layout.empty() || layout == "plain"; }

/// `part` takes the place of a plain file's whole table.
InjectionSet read(const Group& root, const Threshold& asked, double implied_far, const Needs& needs,
                  const std::optional<Table>& part = {}) {
  InjectionSet set{.layout = layout_of(root)};
  Injections& injections = set.injections;
  Rows rows;
  if (is_plain(set.layout)) {
    hdf5::require_version(root, kCatalogFormatVersion);
    const Table table = part ? *part : hdf5::table_of(root);
    injections = {read_plain_samples(table, needs), hdf5::positive_number(root, "total_generated"),
                  hdf5::positive_number(root, "analysis_time_yr")};
    set.threshold = {hdf5::optional_number(root, "far_threshold"),
                     hdf5::optional_number(root, "snr_threshold"),
                     hdf5::optional_number(root, "semianalytic_snr_threshold")};
    const Names names{table.require({"prior"}), table.find({"far"}), table.find({"snr"}),
                      table.find({"run"})};
    Columns columns = table.read(names);
    std::tie(set.far, set.snr, set.run) =
        std::tie(columns[names[1]], columns[names[2]], columns[names[3]]);
    rows = find_rows(set, injections.found.size(), asked, implied_far);
    if (rows.size() < injections.found.size()) injections.found = injections.found.subset(rows);
  } else if (set.layout == "gwcosmo") {
    if (needs.spins == Need::yes)
      throw InputError("gwcosmo's layout has no spins; use the LVK's own file");
    const Table table = hdf5::table_of(root);
    const Names names{table.require({"m1d"}),  table.require({"m2d"}), table.require({"dl"}),
                      table.require({"pini"}), table.require({"snr"}), table.find({"ifar"})};
    Columns columns = table.read(names);
    set.snr = columns[names[4]];
    // Searched rows may hold a zero in place of an SNR.
    std::ranges::replace(set.snr, 0, kUnknown);
    for (const double inverse : columns[names[5]])
      set.far.push_back(inverse < 0 ? kUnknown : 1 / inverse);
    rows = find_rows(set, set.snr.size(), asked, implied_far);
    injections = {
        MergerSamples{columns[names[0]], columns[names[1]], columns[names[2]], columns[names[3]]}
            .subset(rows),
        hdf5::positive_number(root, "ntotal"), hdf5::positive_number(root, "Tobs")};
    injections.found.extras = extras_at(rows, table, set.snr.size(), needs);
  } else {
    const bool o3 = set.layout == "O3";
    const Table table = o3 ? hdf5::table_of(root.getGroup("injections"))
                           : hdf5::table_of(root.getDataSet("events"));
    const Group owner =
        o3 && !root.hasAttribute("total_generated") ? root.getGroup("injections") : root;
    injections.generated = hdf5::positive_number(owner, "total_generated");
    const std::string time =
        Table{owner.listAttributeNames()}.find({"analysis_time_s", "analysis_time"});
    const bool total = time.empty() || owner.hasAttribute("total_analysis_time");
    injections.analysis_years =
        hdf5::positive_number(owner, total ? "total_analysis_time" : time) / kYear;
    read_significance(root, table, set);
    const Rows found = find_rows(set, set.far.size(), asked, implied_far);
    const Release release(table, set.layout);
    std::ranges::copy_if(found, std::back_inserter(rows), [&](std::size_t row) {
      return release.append(row, injections.found, needs.spins != Need::no);
    });
    injections.found.extras = extras_at(rows, table, set.far.size(), needs);
  }
  keep_rows(set, rows);
  const double spin_max =
      set.layout == "plain" ? hdf5::optional_number(root, "spin_max") : kUnknown;
  injections.found.spin_max = spin_max > 0 ? spin_max : kInjectedSpinMax;
  check_samples(injections.found);
  return set;
}

InjectionSet with_counts_checked(InjectionSet set) {
  const Injections& injections = set.injections;
  if (injections.size() == 0) throw InputError("no injection passes the threshold; loosen it");
  if (injections.generated < static_cast<double>(injections.size())) {
    throw InputError("total_generated is {}, under the {} found; count missed injections too",
                     injections.generated, injections.size());
  }
  return set;
}

/// Reads every part once, to check and count it. The file stays open, so it may be replaced.
InjectionSet leave_stored(const Group& root, std::size_t total, const Threshold& asked,
                          double implied_far, const Needs& needs) {
  const auto read_from = [=](std::size_t first) {
    static std::mutex library;
    const std::scoped_lock lock(library);
    return in_context(fmt::format("counting from row {}", first), [&] {
      return hdf5::guarded([&] {
        return read(root, asked, implied_far, needs,
                    hdf5::table_of(root, first, std::min(kStoredPart, total - first), total));
      });
    });
  };
  InjectionSet set;
  StoredSamples stored;
  std::vector<std::size_t> firsts;
  std::vector<double> runs;
  for (std::size_t first = 0; first < total; first += kStoredPart) {
    set = read_from(first);
    if (set.injections.size() == 0) continue;
    firsts.push_back(first);
    stored.sizes.push_back(set.injections.size());
    for (std::size_t i = 0; i < set.run.size(); i += kRunStride) runs.push_back(set.run[i]);
  }
  // NOLINTNEXTLINE(bugprone-exception-escape): moving it copies a handle of the file.
  stored.read = [=](std::size_t part) { return read_from(firsts.at(part)).injections.found; };
  return {.layout = set.layout,
          .injections = {.generated = set.injections.generated,
                         .analysis_years = set.injections.analysis_years,
                         .stored = std::make_shared<const StoredSamples>(std::move(stored))},
          .threshold = set.threshold,
          .run = std::move(runs)};
}

}  // namespace

InjectionSet read_injections(const std::filesystem::path& file, const Threshold& asked,
                             double implied_far, const Needs& needs) {
  require_file(file);
  return with_counts_checked(hdf5::read_file(
      file, [&](const Group& root) { return read(root, asked, implied_far, needs); }));
}

InjectionSet open_injections(const std::filesystem::path& file, const Threshold& asked,
                             double implied_far, const Needs& needs) {
  require_file(file);
  return with_counts_checked(hdf5::read_file(file, [&](const Group& root) {
    const std::string prior = hdf5::table_of(root).find({"prior"});
    if (is_plain(layout_of(root)) && !prior.empty() && needs.extras.empty()) {
      const std::vector<std::size_t> shape = root.getDataSet(prior).getDimensions();
      if (shape.size() == 1 && shape[0] > kMaxHeldInjections && shape[0] <= kMaxStoredRows)
        return leave_stored(root, shape[0], asked, implied_far, needs);
    }
    return read(root, asked, implied_far, needs);
  }));
}

std::string injection_layout(const std::filesystem::path& file) {
  return hdf5::has_signature(file) ? hdf5::read_file(file, layout_of) : "";
}

}  // namespace ligeia
