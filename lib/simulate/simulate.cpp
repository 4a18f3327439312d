#include "ligeia/simulate/simulate.hpp"

#include <ATen/ATen.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "ligeia/core/error.hpp"
#include "ligeia/core/parallel.hpp"
#include "ligeia/models/shapes.hpp"
#include "likelihood/direct.hpp"
#include "observatory.hpp"

namespace ligeia {
namespace {

/// Of a further column at the threshold, as a share of its range.
constexpr double kExtraError = 0.1;
constexpr std::size_t kCandidateBatch = 20'000;
constexpr int kMaxCandidateBatches = 5000;
/// Injections are drawn in blocks with streams of their own, so that threads do not change them.
constexpr std::size_t kInjectionBlock = 1 << 16;

enum Stream : std::uint8_t { kInjections, kCandidates, kChoice, kPosteriors, kTimes };

/// Wide enough for analyses whose priors reach well beyond the truth.
Distribution spanning_log_masses(const Model& model, const Parameters& parameters) {
  const Tensor knots = model.mass_knots(parameters).clamp_min(kLeastMass);
  const double low = std::log(std::min(2.0, knots.min().item<double>() / 2));
  const double high = std::log(std::max(1000.0, 6 * knots.max().item<double>()));
  return {.kind = Distribution::Kind::normal,
          .low = low,
          .high = high,
          .mean = (low + high) / 2,
          .sigma = (high - low) / 6};
}

void set_row(MergerSamples& samples, std::size_t row, const Binary& binary) {
  samples.mass_1[row] = binary.mass_1;
  samples.mass_2[row] = binary.mass_1 * binary.ratio;
  samples.distance[row] = binary.distance;
  samples.prior[row] = binary.draw_density;
  if (!samples.has_spins()) return;
  samples.a_1[row] = binary.spins[0];
  samples.a_2[row] = binary.spins[1];
  samples.cos_tilt_1[row] = binary.cos_tilts[0];
  samples.cos_tilt_2[row] = binary.cos_tilts[1];
}

void set_extra(ExtraColumn& extra, std::size_t row, double share) {
  extra.values[row] = std::lerp(extra.column.low, extra.column.high, share);
}

void set_source(MergerSamples& samples, std::size_t row, const Source& source) {
  set_row(samples, row, source);
  for (std::size_t k = 0; k < source.extras.size(); ++k)
    set_extra(samples.extras[k], row, source.extras[k]);
}

class Simulator {
 public:
  explicit Simulator(const Simulation& simulation)
      : simulation_(simulation),
        population_{.model = simulation.model, .fixed = simulation.parameters},
        observatory_(simulation.network ? network_observatory(*simulation.network)
                                        : toy_observatory(simulation.sensitivity)),
        log_masses_(spanning_log_masses(simulation.model, population_.at(no_point_))),
        extras_(simulation.model.columns().size()) {}

  Mock run(const Placing& placing) {
    std::vector<Source> sources = draw_events(std::max(simulation_.events, placing.candidates));
    if (placing.choose) sources = place(sources, placing);
    Mock mock;
    Catalog& catalog = mock.catalog;
    catalog.events.resize(sources.size());
    parallel_for(sources.size(), simulation_.threads, [&](std::size_t number) {
      catalog.events[number] = {.name = fmt::format("event_{:05}", number),
                                .samples = measure(sources[number], number)};
    });
    catalog.sources = blank_samples(sources.size());
    Random times{simulation_.seed, kTimes};
    for (std::size_t number = 0; const Source& source : sources) {
      set_source(catalog.sources, number, source);
      observatory_->describe(source, times, mock);
      if (placing.locate) placing.locate(number, looseness(source), catalog.events[number]);
      ++number;
    }
    catalog.injections = draw_injections();
    return mock;
  }

 private:
  [[nodiscard]] MergerSamples blank_samples(std::size_t count) const {
    MergerSamples samples;
    for (auto* column : {&samples.mass_1, &samples.mass_2, &samples.distance, &samples.prior})
      column->resize(count);
    for (auto* column : {&samples.a_1, &samples.a_2, &samples.cos_tilt_1, &samples.cos_tilt_2})
      column->resize(simulation_.model.has_spins() ? count : 0);
    for (const Column& column : simulation_.model.columns()) {
      samples.extras.push_back(
          {column, std::vector<double>(count), std::vector(count, 1 / column.width())});
    }
    return samples;
  }

  Source next_found(Random& random, double& generated) const {
    Source source = observatory_->next_found(log_masses_, random, generated);
    for (std::size_t k = 0; k < extras_; ++k) source.extras.push_back(random.uniform());
    return source;
  }

  [[nodiscard]] double looseness(const Source& source) const {
    return observatory_->threshold() / source.observed_snr;
  }

  /// Thins found sources to the population.
  std::vector<Source> draw_events(std::size_t count) {
    Random random{simulation_.seed, kCandidates};
    Random choice{simulation_.seed, kChoice};
    const auto batch = std::make_shared<Catalog>();
    batch->injections.found = blank_samples(kCandidateBatch);
    std::vector<Source> sources(kCandidateBatch);
    Sieve<Source> sieve;
    double generated = 0;
    double total = 0;
    for (int round = 0; sieve.size() < count; ++round) {
      if (round == kMaxCandidateBatches || (round == 4 && total == 0)) {
        throw InputError(
            "only {} of {} found sources fit this population; check the parameters, or ask for "
            "fewer events",
            sieve.size(), round * kCandidateBatch);
      }
      for (std::size_t i = 0; i < kCandidateBatch; ++i)
        set_source(batch->injections.found, i, sources[i] = next_found(random, generated));
      const Tensor weights =
          direct_weights(population_, batch, no_point_, simulation_.threads, true)[0].contiguous();
      total += weights.sum().item<double>();
      for (std::size_t i = 0; i < kCandidateBatch; ++i)
        sieve.offer(sources[i], weights.const_data_ptr<double>()[i], choice);
    }
    mean_weight_ = total / generated;
    std::vector<Source> events(count);
    for (std::size_t i = 0; i < count; ++i) events[i] = sieve[i];
    return events;
  }

  [[nodiscard]] std::vector<Source> place(const std::vector<Source>& candidates,
                                          const Placing& placing) const {
    std::vector<double> values(candidates.size());
    std::ranges::transform(candidates, values.begin(), &Source::distance);
    const Tensor redshifts = simulation_.model
                                 .distance_factor(population_.at(no_point_),
                                                  at::tensor(values, at::kDouble), kExactIntervals)
                                 .log1p_z.expm1();
    std::copy_n(redshifts.const_data_ptr<double>(), values.size(), values.begin());
    std::vector<Source> placed;
    for (const auto& [candidate, redshift] : placing.choose(values))
      placed.emplace_back(candidates[candidate]).distance *= redshift / values[candidate];
    return placed;
  }

  [[nodiscard]] MergerSamples measure(const Source& truth, std::size_t number) const {
    MergerSamples samples = blank_samples(simulation_.samples);
    Random random{simulation_.seed, kPosteriors, number};
    std::size_t next = 0;
    observatory_->measure(truth, samples.size(), random,
                          [&](const Binary& sample) { set_row(samples, next++, sample); });
    for (std::size_t k = 0; k < extras_; ++k) {
      const Distribution posterior =
          observe(truth.extras[k], kExtraError * looseness(truth), random, {.low = 0, .high = 1});
      for (std::size_t row = 0; row < samples.size(); ++row)
        set_extra(samples.extras[k], row, posterior.quantile(random.uniform()));
    }
    return samples;
  }

  [[nodiscard]] Injections draw_injections() const {
    const std::size_t count = simulation_.injections;
    Injections injections{.found = blank_samples(count), .analysis_years = 1};
    std::vector<double> generated((count + kInjectionBlock - 1) / kInjectionBlock);
    parallel_for(generated.size(), simulation_.threads, [&](std::size_t block) {
      const std::size_t first = block * kInjectionBlock;
      Random random{simulation_.seed, kInjections + first};
      double tried = 0;
      for (std::size_t row = first; row < std::min(count, first + kInjectionBlock); ++row)
        set_source(injections.found, row, next_found(random, tried));
      generated[block] = tried;
    });
    injections.generated = std::reduce(generated.begin(), generated.end());
    if (simulation_.model.poisson) {
      injections.analysis_years =
          static_cast<double>(simulation_.events) /
          (simulation_.parameters.at("R0") * injections.exposure() * mean_weight_);
    }
    return injections;
  }

  const Simulation& simulation_;
  Tensor no_point_ = at::zeros({1, 0}, at::kDouble);
  Population population_;
  std::unique_ptr<Observatory> observatory_;
  Distribution log_masses_;
  std::size_t extras_;
  double mean_weight_ = 0;  ///< Of a generated source.
};

}  // namespace

Mock simulate(const Simulation& simulation, const Placing& placing) {
  if (simulation.model.subpopulations.empty())
    throw InputError("model: a mock needs a mass; change the model");
  if (simulation.model.has_spins() && !simulation.network)
    throw InputError(
        "model: the toy detector measures no spins; add a network, or change the model");
  if (simulation.network && placing.choose)
    throw InputError("galaxies: only the toy detector has them; leave them or the network out");
  return Simulator(simulation).run(placing);
}

}  // namespace ligeia
