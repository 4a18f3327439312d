#include "prior_config.hpp"

#include <algorithm>
#include <cmath>

#include "data/bilby_prior.hpp"
#include "data/table.hpp"
#include "population_config.hpp"

namespace ligeia {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::ordered_json;
using Kind = Distribution::Kind;

constexpr std::size_t kMaxConstraints = 200;
constexpr std::size_t kMaxTableRows = 100'000;

Distribution read_table(const Field& field, const ParameterInfo& parameter) {
  std::vector<double> values;
  std::vector<double> densities;
  for (const Field& row : field.items()) {
    const std::vector<Field> cells = row.pair("[value, density]");
    values.push_back(read_value(cells[0], parameter));
    densities.push_back(cells[1].number());
  }
  return in_context("priors." + parameter.name,
                    [&] { return Distribution::tabulated(values, densities); });
}

Distribution read_range(Kind kind, const Field& field, const ParameterInfo& parameter) {
  const std::vector<Field> ends = field.pair("[low, high]");
  return {
      .kind = kind, .low = read_value(ends[0], parameter), .high = read_value(ends[1], parameter)};
}

Distribution read_distribution(const Field& field, const ParameterInfo& parameter) {
  if (field.json().is_array()) return read_range(Kind::uniform, field, parameter);
  if (field.json().is_object()) {
    field.allow_only({"uniform", "log_uniform", "normal", "range", "table"});
    if (const auto table = field.find("table"); table && field.json().size() == 1)
      return read_table(*table, parameter);
    const std::optional<Field> range = field.find("range");
    if (const auto normal = field.find("normal");
        normal && field.json().size() == (range ? 2U : 1U)) {
      const std::vector<Field> moments = normal->pair("[mean, sigma]");
      Distribution result =
          range ? read_range(Kind::normal, *range, parameter)
                : Distribution{Kind::normal, parameter.domain.low, parameter.domain.high};
      result.mean = moments[0].number();
      result.sigma = moments[1].positive();
      return result;
    }
    for (const auto& [key, kind] :
         {std::pair("uniform", Kind::uniform), std::pair("log_uniform", Kind::log_uniform)}) {
      if (const auto ends = field.find(key); ends && field.json().size() == 1) {
        return read_range(kind, *ends, parameter);
      }
    }
  }
  field.fail(R"(this is no prior; write a number, [low, high], {{"log_uniform": [low, high]}} or )"
             R"({{"normal": [mean, sigma]}})");
}

nlohmann::json from_bilby(const BilbyPrior& prior) {
  const auto is = [&](const char* kind) { return same_name(prior.kind, kind); };
  const auto range = [&](int first) {
    return nlohmann::json{prior.number("minimum", first), prior.number("maximum", first + 1)};
  };
  if (is("DeltaFunction")) return prior.number("peak", 0);
  if (is("Uniform")) return range(0);
  if (is("LogUniform")) return {{"log_uniform", range(0)}};
  if (is("PowerLaw") && prior.number("alpha", 0) == 0) return range(1);
  if (is("PowerLaw") && prior.number("alpha", 0) == -1) return {{"log_uniform", range(1)}};
  const bool truncated = is("TruncatedGaussian") || is("TruncatedNormal");
  if (!truncated && !is("Gaussian") && !is("Normal")) {
    throw InputError("a {:?} is not understood; write it in the config, as {}",
                     prior.kind.substr(0, 60),
                     is("Constraint") ? "one of the constraints" : "a table");
  }
  nlohmann::json normal{{"normal", {prior.number("mu", 0), prior.number("sigma", 1)}}};
  if (truncated) normal["range"] = range(2);
  return normal;
}

/// Adds the file's priors that `priors` lacks.
void add_prior_file(const fs::path& file, const Declaration& declared, nlohmann::json& priors) {
  const std::map<std::string, std::string> gwpopulation{{"lam", "lambda_peak"}, {"mpp", "mu_g"},
                                                        {"sigpp", "sigma_g"},   {"lamb", "gamma"},
                                                        {"rate", "R0"},         {"z_peak", "zp"}};
  const Table known{names_of(declared.parameters)};
  const nlohmann::json given = priors;
  for (const auto& [written, prior] : read_prior_file(file)) {
    const std::string name =
        known.find({written, gwpopulation.contains(written) ? gwpopulation.at(written) : written});
    if (name.empty())
      throw InputError("{:?} is no parameter of the model; {}", written.substr(0, 60),
                       suggest(written, known.names));
    if (Field(given).find(name)) continue;
    if (priors.contains(name)) throw InputError("{} is given twice; keep one", name);
    priors[name] = in_context(name, [&] { return from_bilby(prior); });
  }
}

/// Rows of a value and a density. The header names the parameter, and there is one other column.
nlohmann::json read_table_file(const fs::path& file, const std::string& name) {
  const TextTable text(file, {name, "density"});
  const Table table = text.numbers();
  const std::string value = table.require({name});
  const std::string density = table.names.size() == 2 ? table.names[table.names[0] == value ? 1 : 0]
                                                      : table.require({"density"});
  Columns columns = table.read({value, density});
  if (columns[value].size() > kMaxTableRows)
    throw InputError("it has over {} rows; thin them", kMaxTableRows);
  nlohmann::json rows = nlohmann::json::array();
  for (std::size_t i = 0; i < columns[value].size(); ++i)
    rows.push_back({columns[value][i], columns[density][i]});
  return rows;
}

/// The config's priors, with no file and no default left.
nlohmann::json gather_priors(const Field& field, const Declaration& declared,
                             const fs::path& folder) {
  std::vector<std::string> keys = names_of(declared.parameters);
  keys.emplace_back("file");
  const nlohmann::json object =
      field.json().is_string() ? nlohmann::json{{"file", field.json()}} : field.json();
  const Field given(object, "priors");
  given.allow_only(keys);
  nlohmann::json priors = nlohmann::json::object();
  for (const ParameterInfo& parameter : declared.parameters) {
    const auto own = given.find(parameter.name);
    if (!own) continue;
    priors[parameter.name] = own->json();
    const auto table =
        own->json().is_object() && own->json().size() == 1 ? own->find("table") : std::nullopt;
    if (!table || !table->json().is_string()) continue;
    const fs::path file = folder / table->text();
    priors[parameter.name] = {{"table", in_context(file.string(), [&] {
                                 return read_table_file(file, parameter.name);
                               })}};
  }
  if (const auto name = given.find("file")) {
    const fs::path file = folder / name->text();
    in_context(file.string(), [&] { add_prior_file(file, declared, priors); });
  }
  for (const ParameterInfo& parameter : declared.parameters) {
    if (parameter.unit_normal && !priors.contains(parameter.name))
      priors[parameter.name] = {{"normal", {0, 1}}};
  }
  return priors;
}

}  // namespace

PriorDefinition read_priors(const Field& config, const Declaration& declared,
                            const fs::path& folder, Json& resolved) {
  const nlohmann::json gathered = gather_priors(config.at("priors"), declared, folder);
  const Field priors(gathered, "priors");
  PriorDefinition definition{.simplex = declared.simplex};
  for (const ParameterInfo& parameter : declared.parameters) {
    const Field field = priors.at(parameter.name);
    const nlohmann::json& value = field.json();
    resolved["priors"][parameter.name] = value;
    if (value.is_number()) {
      definition.fixed[parameter.name] = read_value(field, parameter);
    } else if (value.is_array() && value.size() == 2 && value[1].is_string()) {
      const std::vector<Field> ends = field.items();
      const std::vector<std::string> names = names_of(declared.parameters);
      definition.free.push_back(
          {parameter.name, {.low = read_value(ends[0], parameter)}, names[ends[1].choice(names)]});
      resolved["priors"][parameter.name][1] = definition.free.back().up_to;
    } else {
      definition.free.push_back({parameter.name, read_distribution(field, parameter)});
    }
  }

  for (const auto* texts : {&declared.requirements, &declared.prior_constraints}) {
    std::ranges::transform(*texts, std::back_inserter(definition.constraints), Inequality::parse);
  }
  resolved["constraints"] = Json::array();
  if (const auto constraints = config.find("constraints")) {
    if (constraints->items().size() > kMaxConstraints) {
      constraints->fail("there are over {}; remove some", kMaxConstraints);
    }
    for (const Field& field : constraints->items()) {
      const std::string text = field.text();
      definition.constraints.push_back(
          in_context("constraints", [&] { return Inequality::parse(text); }));
      resolved["constraints"].push_back(text);
    }
  }
  return definition;
}

}  // namespace ligeia
