#include "network_files.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <ranges>

#include "data/files.hpp"
#include "data/table.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;

template <class Value>
const Value& chosen_from(const std::map<std::string, Value>& known, const Field& field) {
  const auto names = std::views::keys(known);
  const auto index = static_cast<std::ptrdiff_t>(field.choice({names.begin(), names.end()}));
  return std::next(known.begin(), index)->second;
}

NoiseCurve read_noise(const fs::path& file) {
  // Amplitudes are near 1e-23, and powers near 1e-46.
  constexpr double kGreatestPower = 1e-35;
  const Columns columns =
      TextTable::of_numbers(file, {"frequency", "noise"}).numbers().read({"frequency", "noise"});
  std::map<double, double> rows;
  for (std::size_t i = 0; const double frequency : columns.at("frequency")) {
    const double noise = columns.at("noise")[i++];
    if (!std::isfinite(frequency) || std::isnan(noise) || frequency < 0 || noise < 0)
      throw InputError("row {} has a negative, infinite or missing number; correct it", i);
    // Either stands for no sensitivity.
    if (frequency > 0 && noise > 0 && std::isfinite(noise)) rows.emplace(frequency, noise);
  }
  if (rows.size() < 2 || rows.rbegin()->first < 1)
    throw InputError("it needs two rows or more of a frequency in Hz, and then the noise");
  const bool powers = std::ranges::min(std::views::values(rows)) < kGreatestPower;
  NoiseCurve curve;
  for (const auto& [frequency, noise] : rows) {
    curve.frequency.push_back(frequency);
    curve.power.push_back(powers ? noise : noise * noise);
  }
  return curve;
}

void change_site(const Field& field, bool required, Location& site) {
  const auto given = [&](const std::string& key) {
    return required ? field.at(key) : field.find(key);
  };
  if (const auto value = given("latitude_deg")) site.latitude = value->between(-90, 90);
  if (const auto value = given("longitude_deg")) site.longitude = value->between(-360, 360);
  if (const auto value = given("arms_deg")) {
    const std::vector<Field> arms = value->pair("[0, 90]");
    site.arms = {arms[0].between(-360, 360), arms[1].between(-360, 360)};
    if (std::abs(std::remainder(site.arms[0] - site.arms[1], 180)) < 10)
      value->fail("the arms are all but parallel; give their bearings in degrees");
  }
}

void change_detector(const Field& field, const fs::path& folder, Detector& detector) {
  field.allow_only(
      {"noise", "noise_file", "range", "duty", "latitude_deg", "longitude_deg", "arms_deg"});
  const auto site = std::ranges::find_if(
      known_sites(), [&](const auto& known) { return same_name(known.first, detector.name); });
  if (site != known_sites().end()) std::tie(detector.name, detector.site) = *site;
  change_site(field, site == known_sites().end(), detector.site);
  if (const auto name = field.find("noise_file")) {
    if (field.find("noise")) field.fail("it has both noise and noise_file; keep one");
    const fs::path file = folder / name->text();
    detector.noise = in_context(file.string(), [&] { return read_noise(file); });
  } else if (field.find("noise") || detector.noise.power.empty()) {
    detector.noise = chosen_from(known_noise_curves(), field.at("noise"));
  }
  if (const auto range = field.find("range"))
    detector.noise = detector.noise.with_range(range->between(1, 1e5));
  if (const auto duty = field.find("duty")) detector.duty = duty->between(0, 1);
}

}  // namespace

Network read_network(const Field& field, const fs::path& folder) {
  if (field.json().is_string()) return chosen_from(known_networks(), field);
  field.allow_only({"run", "detectors", "threshold", "min_frequency"});
  const auto run = field.find("run");
  Network network = run ? chosen_from(known_networks(), *run) : Network();
  if (const auto value = field.find("threshold")) network.threshold = value->number();
  if (const auto value = field.find("min_frequency"))
    network.min_frequency = value->between(1, 100);
  std::vector<Detector>& detectors = network.detectors;
  if (const auto changes = run ? field.find("detectors") : field.at("detectors")) {
    for (const auto& [name, change] : changes->members()) {
      // It names a file and a column.
      const auto plain = [](unsigned char c) { return std::isalnum(c) != 0; };
      if (name.empty() || name.size() > 16 || !std::ranges::all_of(name, plain))
        changes->fail("{:?} is no name for one; use up to 16 letters and digits", name);
      const auto known = std::ranges::find_if(
          detectors, [&](const Detector& one) { return same_name(one.name, name); });
      change_detector(change, folder,
                      known != detectors.end() ? *known : detectors.emplace_back(name));
    }
  }
  std::erase_if(detectors, [](const Detector& one) { return one.duty == 0; });
  return network;
}

void write_for_bilby(const Mock& mock, const Network& network, const fs::path& folder) {
  std::string table = fmt::format("{}\n", fmt::join(std::views::keys(mock.sources), " "));
  for (std::size_t row = 0; row < mock.catalog.events.size(); ++row) {
    const auto cell = [&](const auto& column) { return column.second[row]; };
    table += fmt::format("{}\n", fmt::join(std::views::transform(mock.sources, cell), " "));
  }
  replace_file(folder / "sources.dat", table);
  for (const auto& [name, site, noise, duty] : network.detectors) {
    std::string rows;
    for (std::size_t i = 0; i < noise.power.size(); ++i)
      rows += fmt::format("{} {}\n", noise.frequency[i], std::sqrt(noise.power[i]));
    replace_file(folder / fmt::format("asd_{}.txt", name), rows);
  }
}

}  // namespace ligeia
