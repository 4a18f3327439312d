#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "ligeia/likelihood/siren_problem.hpp"
#include "ligeia/simulate/simulate.hpp"
#include "tensors.hpp"

namespace ligeia {

inline Values mock_truth() {
  return {{"H0", 67.9},   {"Om0", 0.3065}, {"alpha", 3},          {"mu_g", 34},
          {"sigma_g", 4}, {"mmin", 6},     {"lambda_peak", 0.06}, {"mmax", 80},
          {"beta", 1},    {"delta_m", 4},  {"gamma", 2}};
}

inline Model mock_model() { return make_model({.mass = "power_law_peak", .rate = "power_law"}); }

inline void add_isotropic_spins(MergerSamples& samples, Random& random) {
  for (std::size_t i = 0; i < samples.size(); ++i) {
    for (auto* magnitudes : {&samples.a_1, &samples.a_2})
      magnitudes->push_back(samples.spin_max * random.uniform());
    for (auto* cosines : {&samples.cos_tilt_1, &samples.cos_tilt_2})
      cosines->push_back(2 * random.uniform() - 1);
  }
}

inline std::shared_ptr<const Catalog> mock_catalog(std::size_t events = 12,
                                                   std::size_t samples = 500,
                                                   std::size_t injections = 8000) {
  Catalog catalog = simulate({.model = mock_model(),
                              .parameters = mock_truth(),
                              .events = events,
                              .samples = samples,
                              .injections = injections})
                        .catalog;
  Random random{3};
  for (Event& event : catalog.events) add_isotropic_spins(event.samples, random);
  add_isotropic_spins(catalog.injections.found, random);
  return std::make_shared<const Catalog>(std::move(catalog));
}

/// With hosts in waves along each line of sight. Every other event has sky patches.
inline std::shared_ptr<const Catalog> dark_mock_catalog() {
  constexpr std::uint32_t kRows = 3;
  HostRatios hosts = kernel_density_grid();
  for (std::size_t i = 0; i < kRows * hosts.nodes; ++i)
    hosts.values.push_back(1 + 0.9F * std::sin(static_cast<float>(i) / 12));
  const auto shared = std::make_shared<const HostRatios>(hosts);
  Catalog catalog = *mock_catalog();
  for (std::size_t e = 1; e < catalog.events.size(); ++e) {
    Event& event = catalog.events[e];
    event.samples.hosts = shared;
    if (e % 2 == 0) event.patches.assign(kRows, {1.0 / kRows});
    for (std::uint32_t i = 0; i < event.samples.size(); ++i) {
      if (event.patches.empty()) {
        event.samples.host_rows.push_back(i % kRows);
      } else {
        event.patches[i % kRows].samples.push_back(i);
      }
    }
  }
  catalog.injections.found.hosts = shared;
  catalog.injections.found.host_rows.resize(catalog.injections.found.size());
  return std::make_shared<const Catalog>(std::move(catalog));
}

/// Between them, these use every component.
inline std::vector<ModelNames> every_model() {
  return {
      {.mass = "power_law_peak"},
      {.mass = "broken_power_law"},
      {.cosmology = "flat_wcdm", .mass = "multi_peak"},
      {.mass = "multi_peak", .secondary = "gaussian_ratio"},
      {.mass = "power_law_peak", .secondary = "pairing", .rate = "power_law"},
      {.mass = "3spl", .secondary = "gaussian_ratio"},
      {.mass = "4spl", .secondary = "gaussian_ratio"},
      {.cosmology = "flat_w0wacdm", .mass = "3spl", .secondary = "gaussian_ratio"},
      {.propagation = "xi0", .mass = "3spl", .secondary = "gaussian_ratio"},
      {.propagation = "cm", .mass = "3spl", .secondary = "pairing"},
      {.mass = "broken_power_law_two_peaks", .secondary = "own_taper_power_law", .spin = "default"},
      {.mass = "fullpop4_three_peaks", .secondary = "pairing", .poisson = true},
      {.mass = "spline_6", .spin = "gwtc4"},
      {.mass = "power_law", .secondary = "gaussian_ratio", .evolving = {"alpha", "mu_q"}},
      {.mass = "gaussian_process_8", .secondary = "pairing"},
      {.subpopulations = {{"power_law+peak", "gaussian_ratio"},
                          {"peak", "pairing", "gaussian_chi_eff"}}}};
}

/// With priors at least as wide as published analyses use.
inline SirenProblem wide_problem(const ModelNames& names,
                                 const std::shared_ptr<const Catalog>& catalog,
                                 const Stability& stability = {}) {
  // clang-format off
  std::map<std::string, std::pair<double, double>> ranges{
      {"H0", {10, 220}}, {"Om0", {0, 1}}, {"w0", {-3, 1}}, {"wa", {-3, 2}},
      {"Xi0", {0.4, 10}}, {"n", {0.1, 10}}, {"cM", {-10, 50}},
      {"gamma", {-10, 12}}, {"kappa", {-5, 10}}, {"zp", {0, 4}},
      {"beta", {-4, 12}}, {"mu_q", {0.5, 1}}, {"sigma_q", {0.01, 0.5}},
      {"alpha", {-4, 12}}, {"mmin", {2, 10}}, {"mmax", {50, 200}}, {"delta_m", {0, 10}},
      {"mu_g", {20, 50}}, {"sigma_g", {0, 10}}, {"mu_g_low", {5, 20}}, {"sigma_g_low", {0, 5}},
      {"mu_g_high", {20, 100}}, {"sigma_g_high", {0, 10}},
      {"alpha_1", {0, 200}}, {"mmin_1", {5, 15}}, {"mmax_1", {15, 30}}, {"delta_m_1", {0, 20}},
      {"alpha_2", {0, 30}}, {"mmin_2", {10, 20}}, {"mmax_2", {20, 100}}, {"delta_m_2", {0, 50}},
      {"alpha_3", {0, 30}}, {"mmin_3", {15, 40}}, {"mmax_3", {40, 150}}, {"delta_m_3", {0, 50}},
      {"alpha_4", {0, 30}}, {"mmin_4", {35, 80}}, {"mmax_4", {80, 150}}, {"delta_m_4", {0, 50}},
      {"m_break", {20, 50}}, {"m2_low", {1, 3}}, {"delta_m2", {0, 10}}, {"delta_mmax", {0, 20}},
      {"mu_g_mid", {15, 40}}, {"sigma_g_mid", {0, 10}}, {"beta_1", {-4, 12}}, {"beta_2", {-4, 12}},
      {"dip_low", {1.5, 3}}, {"dip_high", {5, 9}}, {"gp_amplitude", {0, 3}}, {"gp_length", {0.15, 2}},
      {"variance_chi", {0.005, 0.1}}, {"sigma_tilt", {0.01, 4}}, {"mu_tilt", {-1, 1}},
      {"mu_chi_eff", {-0.5, 0.5}}, {"alpha_z", {-2, 2}}, {"mu_q_z", {-0.2, 0.2}},
      {"R0", {1e-4, 1e-2}}, {"photo_z_bias", {-0.02, 0.02}}, {"u", {-2, 2}}, {"f", {-2, 2}}};
  // clang-format on
  if (!names.mass.ends_with("spl")) ranges["alpha_1"] = ranges["alpha_2"] = ranges["alpha"];
  if (!names.subpopulations.empty()) ranges["mmin_2"] = ranges["mmin"];
  const Model model = make_model(names);
  const Declaration declared = model.declaration();
  PriorDefinition definition{.simplex = declared.simplex};
  for (const ParameterInfo& parameter : declared.parameters) {
    // A numbered part's parameter has the range that it has alone.
    std::string name = parameter.name;
    while (!ranges.contains(name) && std::isdigit(name.back()) != 0 &&
           name.rfind('_') != std::string::npos)
      name.erase(name.rfind('_'));
    const auto [low, high] = ranges.contains(name) ? ranges[name] : std::pair(0.0, 1.0);
    definition.free.push_back({parameter.name, {.low = low, .high = high}});
  }
  for (const std::string& text : declared.prior_constraints) {
    definition.constraints.push_back(Inequality::parse(text));
  }
  const Prior prior(definition);
  return {Likelihood({.model = model, .free = prior.names()}, catalog), prior, stability};
}

inline Eigen::MatrixXd prior_draws(const Prior& prior, Eigen::Index count) {
  Random random{7};
  Eigen::MatrixXd points(count, prior.dimension());
  for (auto point : points.rowwise()) point = prior.draw(random);
  return points;
}

}  // namespace ligeia
