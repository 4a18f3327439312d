#include "event_samples.hpp"

#include <algorithm>
#include <cmath>
#include <regex>

#include "extra_columns.hpp"
#include "ligeia/core/error.hpp"
#include "plain_layout.hpp"
#include "sampling_prior.hpp"

namespace ligeia {
namespace {

using Layout = EventFile::Layout;

/// The names under which a table has each quantity, or else empty ones.
struct Spellings {
  Spellings(const Table& table, const Needs& needs)
      : mass_1(table.find({"mass_1_detector", "mass_1", "m1_detector_frame_Msun", "m1"})),
        // Beside mass_1_detector, a plain mass_2 may be the source's.
        mass_2(same_name(mass_1, "mass_1_detector")
                   ? table.find({"mass_2_detector"})
                   : table.find({"mass_2", "m2_detector_frame_Msun", "m2"})),
        weight(table.find({"weights", "weight"})) {
    if (mass_1.empty() || mass_2.empty()) ratio = table.find({"mass_ratio", "q"});
    if (mass_1.empty() && !ratio.empty()) chirp_mass = table.find({"chirp_mass", "mc"});
    if (mass_1.empty() && chirp_mass.empty()) mass_1 = table.require({"mass_1"});
    if (mass_2.empty() && ratio.empty()) ratio = table.require({"mass_ratio"});
    distance =
        table.require({"luminosity_distance", "luminosity_distance_Mpc", "dist", "distance"});
    const auto look = [&](Need need, const Names& aliases) {
      if (need == Need::no) return std::string();
      return need == Need::yes ? table.require(aliases) : table.find(aliases);
    };
    for (const std::string k : {"1", "2"}) {
      spins.push_back(look(needs.spins, {"a_" + k, "spin" + k, "a" + k}));
      spins.push_back(look(needs.spins, {"cos_tilt_" + k, "costilt" + k, "tilt_" + k, "tilt" + k}));
    }
    sky = {look(needs.sky, {"ra", "right_ascension"}), look(needs.sky, {"dec", "declination"})};
    for (Names* all : {&spins, &sky}) {
      if (std::ranges::count(*all, "") > 0) all->clear();
    }
  }

  std::string mass_1, mass_2, weight, chirp_mass, ratio, distance;
  Names spins, sky;
};

MergerSamples read_columns(const Table& table, const Needs& needs, const std::string& prior) {
  const Spellings at(table, needs);
  Names wanted{at.distance, at.mass_1, at.mass_2, at.chirp_mass, at.ratio, at.weight, prior};
  wanted.insert(wanted.end(), at.spins.begin(), at.spins.end());
  wanted.insert(wanted.end(), at.sky.begin(), at.sky.end());
  Columns columns = table.read(wanted);
  require_equal_weights(columns[at.weight], at.weight);
  MergerSamples samples{columns[at.mass_1], columns[at.mass_2], columns[at.distance],
                        columns[prior]};
  const std::size_t count = samples.distance.size();
  for (auto* column : {&samples.mass_1, &samples.mass_2, &samples.prior}) column->resize(count, 1);
  for (std::size_t i = 0; i < count && !at.ratio.empty(); ++i) {
    const double q = columns[at.ratio][i];
    if (at.mass_1.empty())
      samples.mass_1[i] = columns[at.chirp_mass][i] * std::pow(1 + q, 0.2) / std::pow(q, 0.6);
    samples.mass_2[i] = q * samples.mass_1[i];
  }
  const auto cosines = [&](const std::string& name) {
    if (!same_name(name.substr(0, 3), "cos")) {
      for (double& angle : columns[name]) angle = std::cos(angle);
    }
    return columns[name];
  };
  if (!at.spins.empty()) {
    samples.a_1 = columns[at.spins[0]];
    samples.cos_tilt_1 = cosines(at.spins[1]);
    samples.a_2 = columns[at.spins[2]];
    samples.cos_tilt_2 = cosines(at.spins[3]);
  }
  if (!at.sky.empty())
    std::tie(samples.ra, samples.dec) = std::tie(columns[at.sky[0]], columns[at.sky[1]]);
  samples.extras = read_extras(table, needs.extras);
  check_samples(samples);
  return samples;
}

struct Stored {
  BilbyPriors priors;
  DistanceLaw distance;  ///< With no density if there is none.
  std::string origin = "stored in the file";
};

Stored stored_in(const Posterior& posterior) {
  Stored stored{posterior.priors()};
  if (const auto found = stored.priors.find("luminosity_distance"); found != stored.priors.end()) {
    stored.distance = distance_law(found->second, posterior.cosmology());
  }
  return stored;
}

/// A combined label often has no priors, and then takes those on which its siblings agree.
Stored find_stored(const EventFile& file, const std::string& label) {
  Stored found = stored_in(file.posteriors.at(label));
  if (found.distance.density) return found;
  for (const auto& [name, posterior] : file.posteriors) {
    Stored sibling = stored_in(posterior);
    if (!sibling.distance.density) continue;
    if (!found.distance.density) {
      found = std::move(sibling);
      found.origin = "stored under another label";
    } else if (found.distance.description != sibling.distance.description) {
      return {};
    }
  }
  return found;
}

/// With no density, `origin` says why the file does not tell.
Stored work_out(const EventFile& file, const std::string& label) {
  const auto by = [](Stored stored, const char* law, const char* origin) {
    return Stored{std::move(stored.priors), stated_distance_law(law), origin};
  };
  if (file.layout == Layout::gwtc1) return by({}, "euclidean", "as in all of GWTC-1");
  Stored stored;
  try {
    stored = find_stored(file, label);
  } catch (const InputError& error) {
    return {.origin = error.what()};
  }
  if (file.layout == Layout::pesummary) {
    // Reweighted files keep the text of the prior that they were first sampled under.
    const std::string stem = file.path.stem().string();
    if (stem.ends_with("_nocosmo")) return by(stored, "euclidean", "by the file's name");
    if (stem.ends_with("_cosmo") || stem.ends_with("_comoving"))
      return by(stored, "comoving", "by the file's name");
    static const std::regex second(R"(GW\d{6}(_\d{6})?)");
    static const std::regex fourth(R"(IGWN-GWTC[45]p\d-.*)");
    const bool of_second = file.posteriors.contains("PublicationSamples");
    if (of_second && std::regex_match(stem, second)) return by(stored, "euclidean", "as in GWTC-2");
    if (!stored.distance.density && std::regex_match(stem, fourth))
      return by(stored, "comoving", "as in GWTC-4 and 5");
    if ((of_second || label.starts_with("C01:")) && stored.distance.description == "dL^2") {
      return {
          stored.priors, {}, "only the names of its release's files tell a reweighted one apart"};
    }
  }
  if (!stored.distance.density) stored.origin = "it stores none";
  return stored;
}

void apply_spin_range(MergerSamples& samples, const BilbyPriors& priors, Need need) {
  if (!samples.has_spins()) return;
  samples.spin_max = isotropic_spin_max(priors);
  if (!std::isnan(samples.spin_max)) return;
  if (need == Need::yes) {
    throw InputError(
        "its spin prior is not isotropic with one range of magnitudes; choose another label, or "
        "exclude the event");
  }
  samples.a_1 = samples.a_2 = samples.cos_tilt_1 = samples.cos_tilt_2 = {};
  samples.spin_max = MergerSamples().spin_max;
}

}  // namespace

ReadEvent read_event(const EventFile& file, const std::string& label, const StatedPrior& stated,
                     const Needs& needs) {
  const Posterior& posterior = file.posteriors.at(label);
  const Table table = posterior.table();
  if (file.layout == Layout::plain) {
    if (stated.overrides)
      throw InputError(
          "the plain layout has its own prior column; remove the event from distance_prior_of");
    ReadEvent read{read_plain_samples(table, needs), "its prior column"};
    if (const double greatest = posterior.attribute("spin_max"); greatest > 0)
      read.samples.spin_max = greatest;
    return read;
  }
  if (file.layout == Layout::text && !table.find({"redshift"}).empty() &&
      !table.find({"mass_1"}).empty() && table.find({"mass_1_source", "mass_1_detector"}).empty()) {
    throw InputError(
        "beside a redshift, its mass_1 could be in either frame; name the detector-frame columns "
        "mass_1_detector and mass_2_detector");
  }
  Stored known = work_out(file, label);
  const bool is_stated = !stated.distance.empty() && (stated.overrides || !known.distance.density);
  if (is_stated && same_name(stated.distance, "column")) {
    return {read_columns(table, needs, table.require({"prior"})), "its prior column"};
  }
  ReadEvent read{read_columns(table, needs, "")};
  if (is_stated)
    known = {known.priors, stated_distance_law(stated.distance), "stated in the config"};
  MassLaw masses = mass_law(known.priors);
  if (!known.distance.density || (!masses.density && !is_stated && file.layout == Layout::bilby)) {
    throw InputError(
        R"(its sampling prior cannot be known ({}); state events.distance_prior, such as "euclidean" or "comoving")",
        known.distance.density ? "it stores none for the masses" : known.origin);
  }
  if (!masses.density) masses = stated_mass_law(is_stated ? stated.masses : "components");
  MergerSamples& samples = read.samples;
  for (std::size_t i = 0; i < samples.size(); ++i) {
    samples.prior[i] = known.distance.density(samples.distance[i]) *
                       masses.density(samples.mass_1[i], samples.mass_2[i]);
  }
  check_samples(samples);
  apply_spin_range(samples, known.priors, needs.spins);
  read.prior =
      fmt::format("{} ({}), {}", known.distance.description, known.origin, masses.description);
  return read;
}

std::string choose_label(const EventFile& file, const Names& preferred) {
  const Table labels{file.labels()};
  if (labels.names == Names{""} || (preferred.empty() && labels.names.size() == 1))
    return labels.names[0];
  const Names combined{"Overall_posterior", "IMRPhenomPv2NRT_lowSpin_posterior",
                       "PublicationSamples", "C01:Mixed", "C00:Mixed"};
  const std::string found = labels.find(preferred.empty() ? combined : preferred);
  if (!found.empty()) return found;
  throw InputError("it has {}; add one of its labels to events.labels or events.label_of: {}",
                   preferred.empty() ? "no combined label" : "none of the labels asked for",
                   listed(labels.names));
}

MergerSamples read_plain_samples(const Table& table, const Needs& needs) {
  Names names;
  for (const PlainColumn& column : kPlainColumns) {
    const Need need = column.need == nullptr ? Need::yes : needs.*column.need;
    names.push_back(need == Need::yes ? table.require({column.name}) : "");
    if (need == Need::if_present) names.back() = table.find({column.name});
  }
  Columns columns = table.read(names);
  MergerSamples samples;
  for (std::size_t i = 0; i < names.size(); ++i)
    samples.*kPlainColumns.at(i).values = std::move(columns[names[i]]);
  samples.extras = read_extras(table, needs.extras);
  check_samples(samples);
  return samples;
}

void check_samples(const MergerSamples& samples) {
  for (const PlainColumn& column : kPlainColumns) {
    const std::vector<double>& values = samples.*column.values;
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (values[row] >= column.low && values[row] <= column.high) continue;
      throw InputError("{}: row {} is {}; every value must be {}", column.name, row, values[row],
                       column.meaning);
    }
  }
  for (std::size_t row = 0; row < samples.size(); ++row) {
    if (samples.mass_2[row] <= samples.mass_1[row]) continue;
    throw InputError("mass_2: row {} is {}, above mass_1 = {}; make mass_1 the heavier", row,
                     samples.mass_2[row], samples.mass_1[row]);
  }
  check_extras(samples);
}

}  // namespace ligeia
