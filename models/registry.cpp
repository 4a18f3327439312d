#include <algorithm>
#include <map>
#include <regex>
#include <sstream>

#include "ligeia/core/error.hpp"
#include "ligeia/models/model.hpp"

namespace ligeia {
namespace {

constexpr std::size_t kMaxParts = 16;
constexpr std::size_t kMaxSubpopulations = 6;
constexpr std::size_t kMaxColumns = 16;

using Own = std::map<std::string, OwnComponent>;
template <class Component>
using Registry = std::map<std::string, Component (*)()>;

template <class Component>
Component find(std::string_view kind, const std::string& name, const Own& own,
               const Registry<Component>& registry = {}) {
  if (const auto entry = own.find(name); entry != own.end()) {
    if (const auto* found = std::get_if<Component>(&entry->second.component)) return *found;
    throw InputError("{}: {:?} is a component of another kind; see docs/new-model.md", kind,
                     entry->second.reference);
  }
  if (registry.empty())
    throw InputError(R"({} {:?} is unknown; name one of your own, as "FILE.py:NAME")", kind, name);
  if (const auto entry = registry.find(name); entry != registry.end()) return entry->second();
  std::vector<std::string> known;
  for (const auto& entry : registry) known.push_back(entry.first);
  throw InputError("{} {:?} is unknown; {}", kind, name, suggest(name, known));
}

MassSpectrum find_spectrum(const std::string& name, const Own& own) {
  static const std::regex numbered("([1-9][0-9]?)spl|(spline|gaussian_process)_([4-9]|[1-9][0-9])");
  if (std::smatch match; name.size() < 30 && std::regex_match(name, match, numbered)) {
    if (match[1].matched) return smooth_power_laws(std::stoi(match[1]));
    return (match[2] == "spline" ? spline_power_law : gaussian_process)(std::stoi(match[3]));
  }
  return find<MassSpectrum>("mass", name, own,
                            {
                                {"power_law", single_power_law},
                                {"peak", single_peak},
                                {"power_law_peak", power_law_peak},
                                {"broken_power_law", broken_power_law},
                                {"multi_peak", multi_peak},
                                {"broken_power_law_two_peaks", broken_power_law_two_peaks},
                                {"fullpop4", [] { return fullpop4(2); }},
                                {"fullpop4_three_peaks", [] { return fullpop4(3); }},
                                {"spline", [] { return spline_power_law(20); }},
                                {"gaussian_process", [] { return gaussian_process(30); }},
                                // Listed so that messages mention the family.
                                {"3spl", [] { return smooth_power_laws(3); }},
                            });
}

MassSpectrum find_mass(const std::string& name, const Own& own) {
  std::istringstream text(name + "+");
  std::vector<MassSpectrum> parts;
  for (std::string part; std::getline(text >> std::ws, part, '+');) {
    if (parts.size() == kMaxParts) throw InputError("mass: mix at most {} parts", kMaxParts);
    parts.push_back(find_spectrum(part.erase(part.find_last_not_of(' ') + 1), own));
  }
  return parts.size() == 1 ? parts[0] : mixture(parts);
}

Subpopulation make_subpopulation(const SubpopulationNames& names, const Own& own) {
  Subpopulation one{.mass = find_mass(names.mass, own),
                    .secondary = find<Secondary>("secondary", names.secondary, own,
                                                 {{"conditional_power_law", conditional_power_law},
                                                  {"own_taper_power_law", own_taper_power_law},
                                                  {"gaussian_ratio", gaussian_ratio},
                                                  {"flat_ratio", flat_ratio},
                                                  {"pairing", pairing}}),
                    .spin = find<Spin>("spin", names.spin, own,
                                       {{"none", no_spin},
                                        {"default", default_spin},
                                        {"gwtc4", gwtc4_spin},
                                        {"gaussian_chi_eff", gaussian_chi_eff}})};
  for (const std::string& name : names.extras) {
    const auto extra = find<Extra>("extra", name, own);
    if (std::ranges::count(one.extras, extra.column, &Extra::column) > 0)
      throw InputError("extra: the column {:?} has two laws; keep one", extra.column.name);
    one.extras.push_back(extra);
  }
  const auto has = [&](const char* name) { return one.mass.declares.has(name); };
  if (names.secondary == "pairing" && one.mass.pairing_break) {
    one.secondary = broken_pairing(one.mass.pairing_break);
  }
  if (names.secondary == "conditional_power_law" &&
      !(has("mmin") && has("mmax") && has("delta_m"))) {
    throw InputError(
        R"(secondary "conditional_power_law" needs one mmin, mmax and delta_m, which the mass lacks; )"
        R"(use "gaussian_ratio", "pairing" or "own_taper_power_law")");
  }
  return one;
}

/// `wanted` as the subpopulations spell them.
std::vector<std::string> find_evolving(const Model& model, const std::vector<std::string>& wanted) {
  std::vector<std::string> known;
  for (const auto& parameter :
       Model{.subpopulations = model.subpopulations}.declaration().parameters) {
    known.push_back(parameter.name);
  }
  std::vector<std::string> found;
  for (const std::string& name : wanted) {
    const auto match =
        std::ranges::find_if(known, [&](const auto& k) { return same_name(k, name); });
    if (match == known.end()) {
      throw InputError("evolving: {:?} is no parameter of the masses or spins; {}", name,
                       suggest(name, known));
    }
    if (std::ranges::count(found, *match) == 0) found.push_back(*match);
  }
  return found;
}

}  // namespace

Model make_model(const ModelNames& names) {
  Model model{
      .cosmology = find<Cosmology>(
          "cosmology", names.cosmology, names.own,
          {{"flat_lcdm", flat_lcdm}, {"flat_wcdm", flat_wcdm}, {"flat_w0wacdm", flat_w0wacdm}}),
      .propagation = find<Propagation>(
          "propagation", names.propagation, names.own,
          {{"gr", general_relativity}, {"xi0", xi0_propagation}, {"cm", cm_propagation}}),
      .poisson = names.poisson,
      .photo_z_bias = names.photo_z_bias};
  if (names.propagation == "cm" && names.cosmology != "flat_lcdm") {
    throw InputError(R"(propagation "cm" is defined for cosmology "flat_lcdm" alone; use that)");
  }
  std::vector<SubpopulationNames> parts = names.subpopulations;
  if (!names.mass.empty()) parts.push_back({names.mass, names.secondary, names.spin});
  if (parts.size() > kMaxSubpopulations) {
    throw InputError("subpopulations: give at most {}", kMaxSubpopulations);
  }
  for (const SubpopulationNames& part : parts)
    model.subpopulations.push_back(make_subpopulation(part, names.own));
  if (!names.joint.empty()) model.joint = find<Joint>("joint", names.joint, names.own);
  if (model.columns().size() > kMaxColumns)
    throw InputError("it has over {} further columns; use fewer", kMaxColumns);
  if (!parts.empty()) {
    model.rate = find<Rate>("rate", names.rate, names.own,
                            {{"madau_dickinson", madau_dickinson}, {"power_law", power_law_rate}});
  }
  model.evolving = find_evolving(model, names.evolving);
  return model;
}

}  // namespace ligeia
