#include "ligeia/simulate/simulate.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>

#include "ligeia/core/error.hpp"
#include "ligeia/core/random.hpp"
#include "ligeia/models/shapes.hpp"
#include "ligeia/samplers/prior.hpp"

namespace ligeia {
namespace {

constexpr double kThreshold = 9;
/// Weaker signals would need a five-sigma fluctuation to be found, and are not drawn.
constexpr double kLeastSnr = kThreshold - 5;
/// Measurement errors at the threshold. They fall as one over the observed SNR.
constexpr double kLogChirpError = 0.08;
constexpr double kRatioError = 0.2;
constexpr double kProjectionError = 0.15;
constexpr double kExtraError = 0.1;  ///< Of a further column, as a share of its range.

constexpr std::size_t kBatch = 20'000;
constexpr int kMaxBatches = 5000;

enum Stream : std::uint8_t { kInjections, kCandidates, kChoice, kPosteriors };

/// In the detector frame.
struct Source {
  double mass_1 = 0;
  double ratio = 0;
  double distance = 0;
  double projection = 0;  ///< The amplitude over that of a best-oriented source.
  double observed_snr = 0;
  double draw_density = 0;     ///< In (m1, m2, D).
  std::vector<double> extras;  ///< Scaled to [0, 1], on which they are drawn uniformly.
};

double chirp_over_primary(double ratio) { return std::pow(ratio, 0.6) / std::pow(1 + ratio, 0.2); }

/// The distance in Mpc at which a best-oriented source has an SNR of 1. It grows as an inspiral's
/// does, until mergers sink below the detector's band.
double reach(double chirp_mass) {
  return 3500 * std::pow(chirp_mass, 5.0 / 6) / std::sqrt(1 + std::pow(chirp_mass / 60, 3));
}

/// Beta(2, 4), near a real detector's distribution: the second smallest of five uniform numbers.
double draw_projection(Random& random) {
  std::array<double, 5> values{};
  std::ranges::generate(values, [&] { return random.uniform(); });
  std::ranges::sort(values);
  return values[1];
}

/// Draws sources that span any population within a range of masses, until one is found.
class Detector {
 public:
  Detector(Distribution log_masses, const Simulation& simulation, Stream stream)
      : log_masses_(std::move(log_masses)),
        sensitivity_(simulation.sensitivity),
        extras_(simulation.model.columns().size()),
        random_{simulation.seed, stream} {}

  Source next_found() {
    Source source;
    // The distance over the greatest one drawn for these masses, uniform in volume.
    double depth = 0;
    for (; source.observed_snr <= kThreshold; ++generated_) {
      depth = std::cbrt(random_.uniform());
      source.projection = draw_projection(random_);
      source.observed_snr = source.projection * kLeastSnr / depth + random_.normal();
    }
    const double log_mass = log_masses_.quantile(random_.uniform());
    source.mass_1 = std::exp(log_mass);
    source.ratio = std::sqrt(random_.uniform());
    const double limit =
        sensitivity_ * reach(source.mass_1 * chirp_over_primary(source.ratio)) / kLeastSnr;
    source.distance = depth * limit;
    source.draw_density = std::exp(log_masses_.log_density(log_mass) - 2 * log_mass) *
                          (2 * source.ratio) * (3 * depth * depth / limit);
    for (std::size_t k = 0; k < extras_; ++k) source.extras.push_back(random_.uniform());
    return source;
  }

  [[nodiscard]] double generated() const { return generated_; }

 private:
  Distribution log_masses_;
  double sensitivity_;
  std::size_t extras_;
  Random random_;
  double generated_ = 0;
};

MergerSamples no_samples(const Model& model) {
  MergerSamples samples;
  for (const Column& column : model.columns()) samples.extras.push_back({column});
  return samples;
}

void append(MergerSamples& samples, const Source& source) {
  samples.mass_1.push_back(source.mass_1);
  samples.mass_2.push_back(source.mass_1 * source.ratio);
  samples.distance.push_back(source.distance);
  samples.prior.push_back(source.draw_density);
  for (std::size_t k = 0; k < samples.extras.size(); ++k) {
    auto& [column, values, prior] = samples.extras[k];
    values.push_back(std::lerp(column.low, column.high, source.extras[k]));
    prior.push_back(1 / column.width());
  }
}

/// Thins found sources to the population by rejection. Each gets the key weight / U(0, 1), and
/// those with keys above the greatest weight are the accepted ones.
std::vector<Source> draw_events(const Simulation& simulation, const Parameters& parameters,
                                const Distribution& log_masses, std::size_t count) {
  Detector detector(log_masses, simulation, kCandidates);
  Random random{simulation.seed, kChoice};
  std::vector<std::pair<double, Source>> accepted;
  double greatest = 0;
  for (int batch = 0; accepted.size() < count; ++batch) {
    if (batch == kMaxBatches || (batch == 4 && greatest == 0)) {
      throw InputError(
          "only {} of {} found sources fit this population; check the parameters, or ask for "
          "fewer events",
          accepted.size(), batch * kBatch);
    }
    std::vector<Source> sources(kBatch);
    MergerSamples samples;
    std::vector<double> extras;
    for (Source& source : sources) {
      append(samples, source = detector.next_found());
      extras.insert(extras.end(), source.extras.begin(), source.extras.end());
    }
    const auto column = [](const std::vector<double>& v) { return at::tensor(v, at::kDouble); };
    const Tensor properties = extras.empty() ? Tensor() : column(extras).view({kBatch, -1}).t();
    const Tensor weights = simulation.model.detector_density(
                               parameters, column(samples.mass_1), column(samples.mass_2),
                               column(samples.distance), properties)[0] /
                           column(samples.prior);
    greatest = std::max(greatest, weights.max().item<double>());
    for (std::size_t i = 0; i < kBatch; ++i) {
      accepted.emplace_back(weights.const_data_ptr<double>()[i] / random.uniform(), sources[i]);
    }
    std::erase_if(accepted, [&](const auto& entry) { return !(entry.first > greatest); });
  }
  std::vector<Source> events(count);
  for (std::size_t i = 0; i < events.size(); ++i) events[i] = accepted[i].second;
  return events;
}

std::vector<Source> place(const std::vector<Source>& candidates, const Placing& placing,
                          const Model& model, const Parameters& parameters) {
  std::vector<double> values(candidates.size());
  std::ranges::transform(candidates, values.begin(), &Source::distance);
  const Tensor redshifts =
      model.distance_factor(parameters, at::tensor(values, at::kDouble), kExactIntervals)
          .log1p_z.expm1();
  std::copy_n(redshifts.const_data_ptr<double>(), values.size(), values.begin());
  std::vector<Source> placed;
  for (const auto& [candidate, redshift] : placing.choose(values))
    placed.emplace_back(candidates[candidate]).distance *= redshift / values[candidate];
  return placed;
}

/// Adds Gaussian noise to ln(chirp mass), ratio and projection, and draws exactly from the
/// posterior under a prior that is flat in the first two and in the SNR. Further columns are like
/// the ratio.
MergerSamples measure(const Source& truth, const Simulation& simulation, Random random) {
  const double looseness = kThreshold / truth.observed_snr;
  const auto observe = [&](double value, double error, Distribution range = {}) {
    range.kind = Distribution::Kind::normal;
    range.sigma = error * looseness;
    range.mean = value + range.sigma * random.normal();
    return range;
  };
  const Distribution log_chirp =
      observe(std::log(truth.mass_1 * chirp_over_primary(truth.ratio)), kLogChirpError);
  const Distribution ratio = observe(truth.ratio, kRatioError, {.low = 0, .high = 1});
  const Distribution projection =
      observe(truth.projection, kProjectionError, {.low = 0, .high = 1});
  const Distribution snr{.kind = Distribution::Kind::normal, .low = 0, .mean = truth.observed_snr};

  std::vector<Distribution> extras;
  for (const double value : truth.extras)
    extras.push_back(observe(value, kExtraError, {.low = 0, .high = 1}));

  const auto beta_shape = [](double x) { return x * std::pow(1 - x, 3); };
  MergerSamples samples = no_samples(simulation.model);
  while (samples.size() < simulation.samples) {
    Source sample{.projection = projection.quantile(random.uniform())};
    if (random.uniform() * beta_shape(0.25) > beta_shape(sample.projection)) continue;
    const double chirp_mass = std::exp(log_chirp.quantile(random.uniform()));
    const double loudness = snr.quantile(random.uniform());
    sample.ratio = ratio.quantile(random.uniform());
    sample.mass_1 = chirp_mass / chirp_over_primary(sample.ratio);
    sample.distance = sample.projection * simulation.sensitivity * reach(chirp_mass) / loudness;
    // The Jacobian from (ln chirp mass, ratio, SNR) to (m1, m2, D).
    sample.draw_density = loudness / (sample.distance * sample.mass_1 * sample.mass_1);
    for (const Distribution& extra : extras)
      sample.extras.push_back(extra.quantile(random.uniform()));
    append(samples, sample);
  }
  return samples;
}

}  // namespace

Catalog simulate(const Simulation& simulation, const Placing& placing) {
  if (simulation.model.subpopulations.empty() || simulation.model.has_spins()) {
    throw InputError("model: a mock needs a mass, and has no spins; change the model");
  }
  const Parameters parameters(at::zeros({1, 0}, at::kDouble), {}, simulation.parameters);
  // Wide enough for analyses whose priors reach well beyond the truth.
  const Tensor knots = simulation.model.mass_knots(parameters).clamp_min(kLeastMass);
  const double low = std::log(std::min(2.0, knots.min().item<double>() / 2));
  const double high = std::log(std::max(1000.0, 6 * knots.max().item<double>()));
  const Distribution log_masses{.kind = Distribution::Kind::normal,
                                .low = low,
                                .high = high,
                                .mean = (low + high) / 2,
                                .sigma = (high - low) / 6};
  Catalog catalog;
  std::vector<Source> sources = draw_events(simulation, parameters, log_masses,
                                            std::max(simulation.events, placing.candidates));
  if (placing.choose) sources = place(sources, placing, simulation.model, parameters);
  for (const Source& source : sources) {
    const std::size_t number = catalog.events.size();
    catalog.events.push_back(
        {.name = fmt::format("event_{:05}", number),
         .samples = measure(source, simulation, {simulation.seed, kPosteriors, number})});
    append(catalog.sources, source);
    if (placing.locate)
      placing.locate(number, kThreshold / source.observed_snr, catalog.events.back());
  }
  Detector detector(log_masses, simulation, kInjections);
  Injections& injections = catalog.injections;
  injections.found = no_samples(simulation.model);
  while (injections.found.size() < simulation.injections)
    append(injections.found, detector.next_found());
  injections.generated = detector.generated();
  injections.analysis_years = 1;
  return catalog;
}

}  // namespace ligeia
