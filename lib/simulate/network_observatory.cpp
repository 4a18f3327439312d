#include "extrinsic_posterior.hpp"
#include "intrinsic_posterior.hpp"
#include "ligeia/core/constants.hpp"
#include "ligeia/core/error.hpp"

namespace ligeia {
namespace {

class NetworkObservatory final : public Observatory {
 public:
  explicit NetworkObservatory(const Network& network) : network_(network), reaches_(network) {
    for (const Detector& detector : network.detectors) antennas_.emplace_back(detector.site);
  }

  [[nodiscard]] double threshold() const override { return network_.threshold; }

  Source next_found(const Distribution& log_masses, Random& random,
                    double& generated) const override {
    const double least_snr = threshold() - kNoiseReach;
    for (Source source;;) {
      ++generated;
      // The square of the distance over the greatest one drawn for these masses.
      const double depth = random.uniform();
      if (!orient(source, depth, random)) continue;
      const double log_mass = log_masses.quantile(random.uniform());
      source.mass_1 = std::exp(log_mass);
      source.ratio = std::sqrt(random.uniform());
      draw_spins(source, random);
      const PerDetector reaches = reaches_(source.mass_1, source.ratio, source.chi_eff());
      const double limit = std::max(reaches.matrix().norm() / least_snr, kLeastLimit);
      source.distance = limit * std::sqrt(depth);
      if (!detect(source, reaches, random)) continue;
      source.draw_density = std::exp(log_masses.log_density(log_mass) - 2 * log_mass) *
                            (2 * source.ratio) * (2 * source.distance / (limit * limit));
      return source;
    }
  }

  void measure(const Source& truth, std::size_t count, Random& random,
               const std::function<void(const Binary&)>& use) const override {
    const IntrinsicPosterior intrinsic(truth, random);
    const ExtrinsicPosterior extrinsic(truth, antennas_, random);
    Sieve<Binary> sieve;
    // Until the sieve has met the greatest weights, it lets too much through.
    while (sieve.size() < std::max(count, kLeastSieved)) {
      Binary sample = intrinsic.draw(random);
      const auto [distance, reach, weight] =
          extrinsic.propose(reaches_(sample.mass_1, sample.ratio, sample.chi_eff()), random);
      if (weight == 0) continue;
      sample.distance = distance * reach;
      sample.draw_density *= distance * distance / reach;
      sieve.offer(sample, weight, random);
    }
    for (std::size_t i = 0; i < count; ++i) use(sieve[i]);
  }

  void describe(const Source& source, Random& random, Mock& mock) const override {
    constexpr double kTurn = 2 * std::numbers::pi;
    constexpr double kFirstSecond = 1.5e9;
    const double time = kFirstSecond + kYear * random.uniform();
    const double longitude = std::atan2(source.direction.y(), source.direction.x());
    for (const auto& [name, value] :
         {std::pair("mass_1", source.mass_1),
          {"mass_2", source.mass_1 * source.ratio},
          {"chi_1", source.spins[0] * source.cos_tilts[0]},
          {"chi_2", source.spins[1] * source.cos_tilts[1]},
          {"luminosity_distance", source.distance},
          {"theta_jn", std::acos(source.cos_inclination)},
          {"psi", std::fmod(kTurn - std::arg(source.turn), kTurn) / 2},
          {"phase", kTurn * random.uniform()},
          {"ra", std::fmod(kTurn + longitude + sidereal_angle(time), kTurn)},
          {"dec", std::asin(source.direction.z())},
          {"geocent_time", time},
          {"observed_snr", source.observed_snr}})
      mock.sources[name].push_back(value);
    const PerDetector reaches = reaches_(source.mass_1, source.ratio, source.chi_eff());
    for (int k = 0; k < std::ssize(antennas_); ++k) {
      const double gain = std::abs(response(source, Wavefront(source.direction), k));
      mock.sources["snr_" + network_.detectors[k].name].push_back(
          source.observing[k] ? gain * reaches[k] / source.distance : 0);
    }
  }

 private:
  /// In Mpc. Mergers below the band would otherwise be drawn, and found, at absurd distances.
  static constexpr double kLeastLimit = 10;
  static constexpr std::size_t kLeastSieved = 200;

  /// A detector's strain, over that of a best-oriented source.
  [[nodiscard]] std::complex<double> response(const Source& source, const Wavefront& wave,
                                              int detector) const {
    const std::complex<double> pattern = wave.pattern(antennas_[detector]) * source.turn;
    const double cosine = source.cos_inclination;
    return {pattern.real() * (1 + cosine * cosine) / 2, -pattern.imag() * cosine};
  }

  /// Draws the angles and who observes, and sets the outputs to the responses. Returns false if no
  /// masses could be found so, which spares most sources the rest.
  bool orient(Source& source, double depth, Random& random) const {
    source.cos_inclination = 2 * random.uniform() - 1;
    if (std::pow((1 + std::pow(source.cos_inclination, 2)) / 2, 2) < depth) return false;
    source.direction = draw_direction(random);
    source.turn = draw_turn(random);
    const Wavefront wave(source.direction);
    bool audible = false;
    for (int k = 0; k < std::ssize(antennas_); ++k) {
      source.observing[k] = random.uniform() < network_.detectors[k].duty;
      source.outputs[k] = source.observing[k] ? response(source, wave, k) : 0;
      audible = audible || std::norm(source.outputs[k]) > depth;
    }
    return audible;
  }

  /// Scales the outputs to SNRs, and adds the noise.
  bool detect(Source& source, const PerDetector& reaches, Random& random) const {
    double power = 0;
    for (int k = 0; k < std::ssize(antennas_); ++k)
      power += std::norm(source.outputs[k] *= reaches[k] / source.distance);
    if (std::sqrt(power) < threshold() - kNoiseReach) return false;
    power = 0;
    for (std::size_t k = 0; k < antennas_.size(); ++k) {
      if (source.observing[k])
        power += std::norm(source.outputs[k] += std::complex{random.normal(), random.normal()});
    }
    source.observed_snr = std::sqrt(power);
    return source.observed_snr > threshold();
  }

  Network network_;
  Reaches reaches_;
  std::vector<Antenna> antennas_;
};

}  // namespace

std::unique_ptr<Observatory> network_observatory(const Network& network) {
  require_range("network: the number of detectors", static_cast<double>(network.detectors.size()),
                1, Network::kMaxDetectors);
  require_range("network.threshold", network.threshold, 8, 100);
  constexpr double kLeastRange = 1;
  for (const Detector& detector : network.detectors) {
    const double lightest =
        inspiral_strength(2.8, 0.25) *
        std::sqrt(detector.noise.inspiral_integral(network.min_frequency, 2048));
    if (lightest / network.threshold > kLeastRange && detector.duty > 0) continue;
    throw InputError("network: {} hears nothing beyond {} Mpc; check its noise, or leave it out",
                     detector.name, kLeastRange);
  }
  return std::make_unique<NetworkObservatory>(network);
}

}  // namespace ligeia
