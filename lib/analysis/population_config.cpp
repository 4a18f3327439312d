#include "population_config.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>

namespace ligeia {
namespace {

using Json = nlohmann::ordered_json;

/// Reads the names of components, and loads those that users wrote.
class NameReader {
 public:
  explicit NameReader(const ConfigSource& source) : source_(source) {}

  /// One name or a list, as ModelNames has them.
  std::vector<std::string> read_all(const Field& field, Json& resolved) {
    std::vector<std::string> all;
    std::vector<std::string> references;
    for (const std::string& text : field.texts()) {
      if (!text.contains(':')) {
        references.push_back(all.emplace_back(boost::to_lower_copy(text)));
        continue;
      }
      if (!source_.components) field.fail("{:?} is Python's, which this program cannot load", text);
      const std::string& name = all.emplace_back(fmt::format(":{}", names.own.size()));
      names.own[name] = source_.components(text, source_.file.parent_path());
      references.push_back(names.own[name].reference);
    }
    // A path may hold a plus sign.
    resolved = references == all || all.size() == 1 ? Json(joined(references)) : Json(references);
    return all;
  }

  /// Reads whichever of `keys` are given, and records all.
  void read(const Field& field, std::initializer_list<std::pair<const char*, std::string*>> keys,
            Json& resolved) {
    for (const auto& [key, name] : keys) {
      resolved[key] = *name;
      if (const auto given = field.find(key)) *name = joined(read_all(*given, resolved[key]));
    }
  }

  void add_subpopulation(const Field& field, Json& resolved) {
    SubpopulationNames& one = names.subpopulations.emplace_back();
    one.mass = joined(read_all(field.at("mass"), resolved["mass"]));
    read(field, {{"secondary", &one.secondary}, {"spin", &one.spin}}, resolved);
    if (const auto given = field.find("extra"); given && !given->texts().empty())
      one.extras = read_all(*given, resolved["extra"]);
  }

  ModelNames names;

 private:
  static std::string joined(const std::vector<std::string>& parts) {
    return fmt::format("{}", fmt::join(parts, "+"));
  }

  const ConfigSource& source_;
};

}  // namespace

double read_value(const Field& field, const ParameterInfo& parameter) {
  const double value = field.number();
  if (value < parameter.domain.low || value > parameter.domain.high) {
    field.fail("{} has no meaning at {}; keep it in [{}, {}]", parameter.name, value,
               parameter.domain.low, parameter.domain.high);
  }
  return value;
}

std::vector<std::string> names_of(const std::vector<ParameterInfo>& parameters) {
  std::vector<std::string> names;
  std::ranges::transform(parameters, std::back_inserter(names), &ParameterInfo::name);
  return names;
}

ReadModel read_model(const Field& field, const ConfigSource& source, Json& resolved,
                     bool with_population) {
  const auto several = field.find("subpopulations");
  std::vector<std::string> keys{"cosmology", "propagation", "subpopulations", "rate",
                                "evolving",  "likelihood",  "photo_z_bias",   "joint"};
  if (!several) keys.insert(keys.end(), {"mass", "secondary", "spin", "extra"});
  field.allow_only(with_population ? keys : std::vector<std::string>{"cosmology", "propagation"});
  Json& own = resolved["model"];
  NameReader reader(source);
  ModelNames& names = reader.names;
  reader.read(field, {{"cosmology", &names.cosmology}, {"propagation", &names.propagation}}, own);
  if (with_population) {
    if (!several) reader.add_subpopulation(field, own);
    for (const Field& one : several ? several->items() : std::vector<Field>()) {
      one.allow_only({"mass", "secondary", "spin", "extra"});
      reader.add_subpopulation(one, own["subpopulations"].emplace_back());
    }
    if (names.subpopulations.empty()) field.fail("subpopulations is empty; add one");
    reader.read(field, {{"rate", &names.rate}}, own);
    if (field.find("joint")) reader.read(field, {{"joint", &names.joint}}, own);
    if (const auto given = field.find("evolving"))
      own["evolving"] = names.evolving = given->texts();
    const auto likelihood = field.find("likelihood");
    names.poisson = likelihood && likelihood->choice({"scale_free", "poisson"}) == 1;
    own["likelihood"] = names.poisson ? "poisson" : "scale_free";
    if (const auto given = field.find("photo_z_bias"))
      own["photo_z_bias"] = names.photo_z_bias = given->truth();
  }
  ReadModel read{in_context("model", [&] { return make_model(names); })};
  for (const auto& [name, one] : names.own) read.checksums[one.reference] = one.checksum;
  return read;
}

std::vector<double> read_point(const Field& field, const std::vector<ParameterInfo>& wanted) {
  field.allow_only(names_of(wanted));
  std::vector<double> values;
  values.reserve(wanted.size());
  for (const ParameterInfo& parameter : wanted) {
    values.push_back(read_value(field.at(parameter.name), parameter));
  }
  return values;
}

}  // namespace ligeia
