#include "observatory.hpp"

namespace ligeia {
namespace {

class ToyObservatory final : public Observatory {
 public:
  explicit ToyObservatory(double sensitivity) : sensitivity_(sensitivity) {}

  [[nodiscard]] double threshold() const override { return kThreshold; }

  Source next_found(const Distribution& log_masses, Random& random,
                    double& generated) const override {
    constexpr double kLeastSnr = kThreshold - kNoiseReach;
    Source source;
    // The distance over the greatest one drawn for these masses, uniform in volume.
    double depth = 0;
    for (; source.observed_snr <= kThreshold; ++generated) {
      depth = std::cbrt(random.uniform());
      source.projection = draw_projection(random);
      source.observed_snr = source.projection * kLeastSnr / depth + random.normal();
    }
    const double log_mass = log_masses.quantile(random.uniform());
    source.mass_1 = std::exp(log_mass);
    source.ratio = std::sqrt(random.uniform());
    const double limit = reach(source.mass_1 * chirp_over_primary(source.ratio)) / kLeastSnr;
    source.distance = depth * limit;
    source.draw_density = std::exp(log_masses.log_density(log_mass) - 2 * log_mass) *
                          (2 * source.ratio) * (3 * depth * depth / limit);
    return source;
  }

  /// The prior is flat in ln(chirp mass), in the ratio and in the SNR.
  void measure(const Source& truth, std::size_t count, Random& random,
               const std::function<void(const Binary&)>& use) const override {
    const double looseness = kThreshold / truth.observed_snr;
    const Distribution share{.low = 0, .high = 1};
    const Distribution log_chirp = observe(std::log(truth.mass_1 * chirp_over_primary(truth.ratio)),
                                           kLogChirpError * looseness, random);
    const Distribution ratio = observe(truth.ratio, kRatioError * looseness, random, share);
    const Distribution projection =
        observe(truth.projection, kProjectionError * looseness, random, share);
    const Distribution snr{
        .kind = Distribution::Kind::normal, .low = 0, .mean = truth.observed_snr};
    const auto beta_shape = [](double x) { return x * std::pow(1 - x, 3); };
    while (count > 0) {
      const double projected = projection.quantile(random.uniform());
      if (random.uniform() * beta_shape(0.25) > beta_shape(projected)) continue;
      const double chirp_mass = std::exp(log_chirp.quantile(random.uniform()));
      const double loudness = snr.quantile(random.uniform());
      Binary sample{.ratio = ratio.quantile(random.uniform())};
      sample.mass_1 = chirp_mass / chirp_over_primary(sample.ratio);
      sample.distance = projected * reach(chirp_mass) / loudness;
      // The Jacobian from (ln chirp mass, ratio, SNR) to (m1, m2, D).
      sample.draw_density = loudness / (sample.distance * sample.mass_1 * sample.mass_1);
      use(sample);
      --count;
    }
  }

 private:
  static constexpr double kThreshold = 9;
  /// Measurement errors at the threshold. They fall as one over the observed SNR.
  static constexpr double kLogChirpError = 0.08;
  static constexpr double kRatioError = 0.2;
  static constexpr double kProjectionError = 0.15;

  /// The distance in Mpc at which a best-oriented source has an SNR of 1. It grows as an inspiral's
  /// does, until mergers sink below the detector's band.
  [[nodiscard]] double reach(double chirp_mass) const {
    return sensitivity_ * 3500 * std::pow(chirp_mass, 5.0 / 6) /
           std::sqrt(1 + std::pow(chirp_mass / 60, 3));
  }

  /// Beta(2, 4), near a real detector's distribution: the second smallest of five uniform numbers.
  static double draw_projection(Random& random) {
    std::array<double, 5> values{};
    std::ranges::generate(values, [&] { return random.uniform(); });
    std::ranges::sort(values);
    return values[1];
  }

  double sensitivity_;
};

}  // namespace

std::unique_ptr<Observatory> toy_observatory(double sensitivity) {
  return std::make_unique<ToyObservatory>(sensitivity);
}

}  // namespace ligeia
