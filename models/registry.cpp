#include <algorithm>
#include <map>
#include <regex>

#include "ligeia/core/error.hpp"
#include "ligeia/models/model.hpp"

namespace ligeia {
namespace {

template <class Component>
using Registry = std::map<std::string, Component (*)()>;

template <class Component>
Component find(std::string_view kind, const std::string& name,
               const Registry<Component>& registry) {
  if (const auto entry = registry.find(name); entry != registry.end()) return entry->second();
  std::vector<std::string> known;
  for (const auto& entry : registry) known.push_back(entry.first);
  throw InputError("{} {:?} is unknown; {}", kind, name, suggest(name, known));
}

MassSpectrum find_mass(const std::string& name) {
  static const std::regex numbered("([1-9][0-9]?)spl");
  if (std::smatch match; name.size() < 6 && std::regex_match(name, match, numbered)) {
    return smooth_power_laws(std::stoi(match[1]));
  }
  return find<MassSpectrum>("mass", name,
                            {
                                {"power_law_peak", power_law_peak},
                                {"broken_power_law", broken_power_law},
                                {"multi_peak", multi_peak},
                                // Listed so that messages mention the family.
                                {"3spl", [] { return smooth_power_laws(3); }},
                            });
}

}  // namespace

Model make_model(const ModelNames& names) {
  Model model{
      .cosmology = find<Cosmology>(
          "cosmology", names.cosmology,
          {{"flat_lcdm", flat_lcdm}, {"flat_wcdm", flat_wcdm}, {"flat_w0wacdm", flat_w0wacdm}}),
      .propagation = find<Propagation>(
          "propagation", names.propagation,
          {{"gr", general_relativity}, {"xi0", xi0_propagation}, {"cm", cm_propagation}}),
      .mass = find_mass(names.mass),
      .secondary = find<Secondary>("secondary", names.secondary,
                                   {{"conditional_power_law", conditional_power_law},
                                    {"gaussian_ratio", gaussian_ratio},
                                    {"pairing", pairing}}),
      .rate = find<Rate>("rate", names.rate,
                         {{"madau_dickinson", madau_dickinson}, {"power_law", power_law_rate}})};
  if (names.propagation == "cm" && names.cosmology != "flat_lcdm") {
    throw InputError(R"(propagation "cm" is defined for cosmology "flat_lcdm" alone; use that)");
  }
  const auto& declared = model.mass.declares.parameters;
  if (names.secondary == "conditional_power_law" &&
      std::ranges::find(declared, "mmin", &ParameterInfo::name) == declared.end()) {
    throw InputError(
        R"(secondary "conditional_power_law" needs one mmin and taper, which mass {:?} lacks; )"
        R"(use "gaussian_ratio" or "pairing")",
        names.mass);
  }
  return model;
}

}  // namespace ligeia
