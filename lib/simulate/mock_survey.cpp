#include "mock_survey.hpp"

#include <Eigen/Geometry>
#include <algorithm>
#include <map>

#include "ligeia/core/error.hpp"

#include "directions.hpp"

namespace ligeia {
namespace {

using sky::Direction;
constexpr double kPi = std::numbers::pi;

/// Galaxies are drawn in this many shells of distance, and clusters reach this many sizes out.
constexpr int kShells = 400;
constexpr double kClusterReach = 4;
constexpr double kMaxGalaxies = 2e9;
/// Hosts are chosen within slices this thick in ln z.
constexpr double kSlice = 0.003;

enum Stream : std::uint8_t { kGalaxies = 16, kHosts };

double solid_angle(double radius) { return 2 * kPi * (1 - std::cos(radius)); }

Direction draw_in_cap(const Direction& centre, double radius, Random& random) {
  return step_from(centre, std::acos(1 - random.uniform() * (1 - std::cos(radius))), random);
}

/// Comoving distances in Mpc/h, and back, out to a little beyond the survey.
class Depths {
 public:
  explicit Depths(const MockSurvey& survey) : cosmology(survey_cosmology(survey.matter)) {
    farthest = comoving(survey.z_max) + kClusterReach * survey.cluster_size;
    double z = 0;
    for (int i = 0; i <= kNodes; ++i) {
      // Newton's method, from the last node.
      for (int round = 0; round < 4; ++round)
        z -= (comoving(z) - farthest * i / kNodes) * 1e-6 / (comoving(z + 1e-6) - comoving(z));
      redshifts_.push_back(z);
    }
  }
  [[nodiscard]] double comoving(double z) const { return cosmology.distance(z) / (1 + z); }
  [[nodiscard]] double redshift(double comoving) const {
    const double position = std::max(comoving, 1e-3) / farthest * kNodes;
    const int i = std::min(static_cast<int>(position), kNodes - 1);
    return std::lerp(redshifts_[i], redshifts_[i + 1], position - i);
  }
  [[nodiscard]] double modulus(double comoving) const {
    return 5 * std::log10(std::max(comoving, 1e-3) * (1 + redshift(comoving))) + 25;
  }

  FixedCosmology cosmology;
  double farthest;

 private:
  static constexpr int kNodes = 4096;
  std::vector<double> redshifts_;
};

}  // namespace

void MockSurvey::for_each_galaxy(const std::function<void(const Member&)>& use) const {
  const Depths depths(*this);
  const double edge = std::cos(radius);
  for (int shell = kShells - 1; shell >= 0; --shell) {
    Random random{seed, kGalaxies, static_cast<std::uint64_t>(shell)};
    const double near = depths.farthest * shell / kShells;
    const double far = depths.farthest * (shell + 1) / kShells;
    const double middle = depths.redshift((near + far) / 2);
    const LuminosityIntegral numbers(schechter, middle, 0);
    const double all_weight = LuminosityIntegral(schechter, middle, luminosity_weight).total();
    // All that could be bright enough at the near side of a cluster are drawn, and then thinned.
    const double reach = kClusterReach * cluster_size;
    const double density = numbers.up_to(magnitude_limit - depths.modulus(near - reach));
    const double cap = std::min(radius + (near > reach ? std::asin(reach / near) : kPi), kPi);
    const double volume = solid_angle(cap) * (std::pow(far, 3) - std::pow(near, 3)) / 3;
    if (density * volume * kShells > 3 * kMaxGalaxies)
      throw InputError("galaxies: there would be over {:.0e}; lower z_max or magnitude_limit",
                       kMaxGalaxies);

    const auto draw_place = [&]() -> Direction {
      return std::cbrt(std::lerp(std::pow(near, 3), std::pow(far, 3), random.uniform())) *
             draw_in_cap(centre, cap, random);
    };
    const auto add = [&](const Direction& place) {
      const double distance = place.norm();
      const double absolute = numbers.magnitude_at(density * random.uniform());
      Member member{place / distance, depths.redshift(distance)};
      member.magnitude = absolute + depths.modulus(distance);
      if (member.redshift > z_max || member.magnitude > magnitude_limit ||
          member.direction.dot(centre) < edge)
        return;
      member.observed_redshift =
          member.redshift + redshift_error * (1 + member.redshift) * random.normal();
      member.weight =
          std::exp(luminosity_weight * kEFoldsPerMagnitude * (schechter.m_star - absolute)) /
          all_weight;
      use(member);
    };
    for (auto left = random.poisson((1 - clustered_share) * density * volume); left > 0; --left)
      add(draw_place());
    for (auto left = random.poisson(cluster_density * volume); left > 0; --left) {
      const Direction place = draw_place();
      for (auto members = random.poisson(clustered_share * density / cluster_density); members > 0;
           --members)
        add(place + cluster_size * Direction::NullaryExpr([&] { return random.normal(); }).eval());
    }
  }
}

std::vector<MockSurvey::Host> MockSurvey::choose_hosts(
    const std::vector<double>& redshifts, std::size_t count,
    const std::function<void(const Member&)>& observe) const {
  // Slice 0 ends at z_max, and they count downwards.
  const auto slice_of = [&](double z) {
    return static_cast<std::size_t>(std::log(z_max / z) / kSlice);
  };
  std::vector<double> seen(slice_of(1e-8));
  for_each_galaxy([&](const Member& member) {
    seen[slice_of(member.redshift)] += member.weight;
    observe(member);
  });

  const Depths depths(*this);
  const auto completeness = [&](double z) {
    const LuminosityIntegral weights(schechter, z, luminosity_weight);
    return weights.up_to(magnitude_limit - depths.modulus(depths.comoving(z))) / weights.total();
  };
  // The weight of a slice's seen and missed galaxies, over that of a uniform universe.
  const auto shares = [&](double z) -> std::array<double, 2> {
    if (z >= z_max) return {0, 1};
    const double top = z_max * std::exp(-kSlice * static_cast<double>(slice_of(z)));
    const double volume =
        4 * kPi / 3 *
        (std::pow(depths.comoving(top), 3) - std::pow(depths.comoving(top * std::exp(-kSlice)), 3));
    return {seen[slice_of(z)] / volume, 1 - completeness(z) * solid_angle(radius) / (4 * kPi)};
  };
  Random random{seed, kHosts};
  std::vector<double> totals;
  for (const double z : redshifts) {
    const auto [found, missed] = shares(z);
    totals.push_back((totals.empty() ? 0 : totals.back()) + found + missed);
  }

  std::vector<Host> hosts;
  // For each slice, the weight that is still to pass before each host there.
  std::multimap<std::size_t, std::pair<double, std::size_t>> waiting;
  while (hosts.size() < count) {
    const std::size_t candidate =
        std::ranges::lower_bound(totals, totals.back() * random.uniform()) - totals.begin();
    const double z = redshifts[candidate];
    Host& host = hosts.emplace_back(candidate, draw_in_cap(centre, kPi, random), z);
    if (const auto [found, missed] = shares(z); (found + missed) * random.uniform() < found) {
      waiting.insert({slice_of(z), {seen[slice_of(z)] * random.uniform(), hosts.size() - 1}});
      continue;
    }
    const double seen_share = z < z_max ? completeness(z) : 0;
    while (host.direction.dot(centre) >= std::cos(radius) && random.uniform() < seen_share)
      host.direction = draw_in_cap(centre, kPi, random);
  }
  for_each_galaxy([&](const Member& member) {
    for (auto [entry, end] = waiting.equal_range(slice_of(member.redshift)); entry != end;
         ++entry) {
      auto& [left, index] = entry->second;
      if (left > 0) hosts[index] = {hosts[index].candidate, member.direction, member.redshift};
      left -= member.weight;
    }
  });
  return hosts;
}

}  // namespace ligeia
