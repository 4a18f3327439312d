#include "sampling_prior.hpp"

#include <algorithm>
#include <cmath>

#include "fixed_cosmology.hpp"
#include "ligeia/core/error.hpp"

namespace ligeia {
namespace {

DistanceLaw power_of_distance(double power) {
  return {fmt::format("dL^{:g}", power),
          [power](double distance) { return std::pow(distance, power); }};
}

DistanceLaw comoving(const std::string& name, bool source_frame_time) {
  const FixedCosmology& cosmology = FixedCosmology::named(name);
  return {fmt::format("uniform in comoving volume{} under {:.60}",
                      source_frame_time ? " and source time" : "", name),
          [&cosmology, source_frame_time](double distance) {
            const double z = cosmology.redshift(distance);
            return cosmology.volume_slope(z) / (source_frame_time ? 1 + z : 1);
          }};
}

/// Empty for one that is absent or only a cut.
std::string kind_of(const BilbyPriors& priors, const std::string& name) {
  const auto found = priors.find(name);
  return found == priors.end() || found->second.kind == "Constraint" ? "" : found->second.kind;
}

MassLaw flat_in(bool chirp_mass, bool ratio) {
  const std::string description = chirp_mass && ratio
                                      ? "flat in detector-frame chirp mass and ratio"
                                      : fmt::format("flat in detector-frame masses{}{}",
                                                    chirp_mass ? ", over the chirp mass" : "",
                                                    ratio ? ", but flat in ratio" : "");
  return {description, [=](double mass_1, double mass_2) {
            // Flat in the components is Mc (1 + q)^(2/5) / q^(6/5) in chirp mass and ratio.
            const double q = mass_2 / mass_1;
            const double of_ratio = std::pow(q, 1.2) / std::pow(1 + q, 0.4);
            return (chirp_mass ? 1 / (mass_1 * std::sqrt(of_ratio)) : 1) * (ratio ? of_ratio : 1);
          }};
}

MassLaw flat_in_components() {
  return {"flat in detector-frame masses", [](double, double) { return 1.0; }};
}

}  // namespace

DistanceLaw distance_law(const BilbyPrior& prior, const std::string& cosmology) {
  if (prior.kind == "PowerLaw") return power_of_distance(prior.number("alpha", 0));
  if (prior.kind == "Uniform") return power_of_distance(0);
  if (prior.kind == "LogUniform") return power_of_distance(-1);
  if (prior.kind != "UniformSourceFrame" && prior.kind != "UniformComovingVolume") {
    throw InputError("its distance prior is a {:?}, which is not understood",
                     prior.kind.substr(0, 60));
  }
  const std::string own = prior.text("cosmology");
  return comoving(own.empty() ? cosmology : own, prior.kind == "UniformSourceFrame");
}

DistanceLaw stated_distance_law(const std::string& text) {
  if (same_name(text, "euclidean")) return power_of_distance(2);
  if (same_name(text, "comoving")) return comoving("Planck15_LAL", true);
  if (text.contains('(')) return distance_law(BilbyPrior::parse(text), "Planck15_LAL");
  throw InputError("the distance prior {:?} is unknown; {}", text,
                   suggest(text, std::vector<std::string>{"euclidean", "comoving", "column"}));
}

MassLaw mass_law(const BilbyPriors& priors) {
  const std::string chirp_mass = kind_of(priors, "chirp_mass");
  const std::string ratio = kind_of(priors, "mass_ratio");
  const std::string components = kind_of(priors, "mass_1") + kind_of(priors, "mass_2");
  const auto is_mass = [&](const auto& entry) {
    return entry.first.contains("mass") && entry.second.kind != "Constraint";
  };
  const auto count = std::ranges::count_if(priors, is_mass);
  if (count == 0) return {};
  if (count == 2 &&
      (components == "UniformUniform" ||
       (chirp_mass == "UniformInComponentsChirpMass" && ratio == "UniformInComponentsMassRatio"))) {
    return flat_in_components();
  }
  if (count == 2 && (chirp_mass == "Uniform" || chirp_mass == "UniformInComponentsChirpMass") &&
      (ratio == "Uniform" || ratio == "UniformInComponentsMassRatio")) {
    return flat_in(chirp_mass == "Uniform", ratio == "Uniform");
  }
  throw InputError(
      "its mass prior is flat neither in the components nor in chirp mass and ratio; "
      "write the samples in the plain layout, with their own prior column");
}

MassLaw stated_mass_law(const std::string& text) {
  return text == "chirp_mass" ? flat_in(true, true) : flat_in_components();
}

double isotropic_spin_max(const BilbyPriors& priors) {
  if (kind_of(priors, "a_1").empty()) return kind_of(priors, "chi_1").empty() ? 0.99 : kUnknown;
  for (const std::string body : {"1", "2"}) {
    const bool isotropic = kind_of(priors, "tilt_" + body) == "Sine" ||
                           kind_of(priors, "cos_tilt_" + body) == "Uniform";
    if (!isotropic || kind_of(priors, "a_" + body) != "Uniform") return kUnknown;
  }
  const double greatest = priors.at("a_1").number("maximum", 1);
  return greatest == priors.at("a_2").number("maximum", 1) ? greatest : kUnknown;
}

}  // namespace ligeia
